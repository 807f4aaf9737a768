// Package rotation stages the node-rotation scenarios: it claims a node, puts
// pods on it, disturbs its machine, and gathers the evidence that package
// history judges.
package rotation

import (
	"context"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/reaper"
)

const (
	// renamed ends the name of a replacement that is to have another.
	renamed       = "-b"
	lookupTimeout = time.Minute
)

// Options describes a scenario.
type Options struct {
	// Roles are the pods on the old machine.
	Roles []history.Role
	// Bystander adds a pod on another node, if there is one.
	Bystander bool
	// BreakableLookup allows SetOutage.
	BreakableLookup bool
}

// Scenario is a claimed node with pods on it, under observation.
type Scenario struct {
	suite     *harness.Suite
	t         *harness.Trial
	client    kubernetes.Interface
	namespace string
	dir       string

	node   proxy.Node
	taints []corev1.Taint
	// reaper is nil where the cluster itself is the subject.
	reaper         *reaperProcess
	subjectVersion string
	hasBystander   bool

	recorder *history.Recorder
	evidence history.Evidence
	noted    map[string]bool
}

// Prepare makes a scenario that lasts until the trial ends.
func Prepare(ctx context.Context, suite *harness.Suite, t *harness.Trial, options Options) (*Scenario, error) {
	s := &Scenario{suite: suite, t: t, client: t.Framework.ClientSet, namespace: t.Framework.Namespace.Name, noted: map[string]bool{}}
	name := "rotation-" + rand.String(6)
	if err := s.startSubject(ctx, name, options); err != nil {
		return nil, fmt.Errorf("starting the subject: %w", err)
	}
	t.SetSubjectVersion(s.subjectVersion)
	if err := s.claim(ctx, name); err != nil {
		return nil, fmt.Errorf("claiming a node: %w", err)
	}
	if err := s.startRecording(ctx); err != nil {
		return nil, err
	}

	t.Step("starting pods on %s: %v", s.node.Name(), options.Roles)
	if err := s.populate(ctx, s.node.Name(), options.Roles...); err != nil {
		return nil, err
	}
	if options.Bystander {
		other, err := s.otherNode(ctx)
		if s.hasBystander = other != ""; s.hasBystander {
			t.Step("starting a bystander on %s", other)
			err = s.populate(ctx, other, history.Bystander)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, s.takeBaseline(ctx)
}

func (s *Scenario) startSubject(ctx context.Context, name string, options Options) (err error) {
	if s.t.Config.Rotation.Reaper == config.ReaperNone {
		version, err := s.client.Discovery().ServerVersion()
		if err == nil {
			s.subjectVersion = version.GitVersion
		}
		return err
	}
	if s.dir, err = os.MkdirTemp(s.suite.RunDir, name); err != nil {
		return err
	}
	s.t.Always(func(context.Context) error { return os.RemoveAll(s.dir) })
	lookup := s.t.Cluster.InstanceIDCommand()
	if options.BreakableLookup {
		if lookup, err = s.breakable(lookup); err != nil {
			return err
		}
	}
	s.t.Step("starting the reaper")
	return s.startReaper(ctx, name+"("+renamed+")?", lookup)
}

func (s *Scenario) claim(ctx context.Context, name string) (err error) {
	s.t.Step("claiming a node")
	s.t.Cleanup(s.clearUp)
	if s.node, err = s.t.Cluster.Claim(ctx, proxy.ClaimOptions{Name: name, RequestsCertificate: true}); err != nil {
		return err
	}
	s.t.Cleanup(s.node.Release)
	s.evidence.Name, s.evidence.NewName = s.node.Name(), s.node.Name()

	node, err := s.client.CoreV1().Nodes().Get(ctx, s.node.Name(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	s.taints = node.Spec.Taints
	s.evidence.Instance, err = s.lookUp(ctx, node.Spec.ProviderID)
	return err
}

// lookUp asks for the instance that has the old machine's name.
func (s *Scenario) lookUp(ctx context.Context, providerID string) (string, error) {
	return reaper.Command{Args: s.t.Cluster.InstanceIDCommand(), Timeout: lookupTimeout}.Lookup(ctx, s.evidence.Name, providerID)
}

func (s *Scenario) startRecording(ctx context.Context) (err error) {
	recording, stop := context.WithCancel(ctx)
	s.t.Always(func(context.Context) error {
		stop()
		s.t.SaveJSON(evidenceFile, s.evidence)
		return nil
	})
	s.recorder, err = history.Start(recording, s.client, s.namespace)
	return err
}

// takeBaseline fixes what "old" means.
func (s *Scenario) takeBaseline(ctx context.Context) error {
	err := s.require(ctx, "wait-node", "the Node to be Ready and known to the subject", func(e history.Evidence) bool {
		node, exists := e.After.LiveNode(e.Name)
		return exists && node.Ready && (s.reaper == nil || node.RecordedID == e.Instance)
	})
	s.evidence.Before = s.evidence.After
	return err
}

func (s *Scenario) deleteOldNode(ctx context.Context) error {
	old := s.evidence.OldNode()
	return s.client.CoreV1().Nodes().Delete(ctx, old.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(old.UID))})
}
