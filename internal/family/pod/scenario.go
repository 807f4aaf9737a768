package pod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/build/imagearchive"
	"github.com/aftermath-e2e/aftermath/internal/capture"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// scenario is a node, and the subject's pod on it.
type scenario struct {
	*Runner
	namespace  string
	node       proxy.Node
	nodeObject *corev1.Node
	host       *remote.Host
	survey     *footprint.Survey
	filesDir   string
	isSetUp    bool

	// point and knownFaults are set once a fault has landed.
	point       string
	knownFaults []config.Deviation
	// overdue is a wait for a daemon that ran out after the fault.
	overdue error

	wanted objects
	// created lists what the API may still have of the scenario.
	created []*unstructured.Unstructured
	pod     workload.Pod
	ledger  ledger
	// seen is the latest look.
	seen footprint.Evidence

	began    time.Time
	story    []report.Event
	clearing sync.Mutex
	cleared  bool
}

func (s *scenario) prepareNode(ctx context.Context) (err error) {
	s.began = time.Now()
	if s.nodeObject, err = s.Trial.Framework.ClientSet.CoreV1().Nodes().Get(ctx, s.node.Name(), metav1.GetOptions{}); err != nil {
		return err
	}
	for _, archive := range s.Images {
		err := imagearchive.Import(archive, func(input io.Reader, args ...string) error {
			_, err := capture.Output(func(stdout, stderr io.Writer) error {
				return s.node.Exec(ctx, proxy.Command{Args: args, Stdin: input, Stdout: stdout, Stderr: stderr})
			})
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.setUp(ctx)
}

// setUp is for a node that has just booted too.
func (s *scenario) setUp(ctx context.Context) error {
	host, err := remote.Attach(ctx, s.node, s.Trial.Programs)
	if err != nil {
		return err
	}
	if s.host = host; s.Files != "" && s.filesDir == "" {
		s.filesDir = "/srv/" + s.namespace
		if err := s.host.PutDir(ctx, os.DirFS(s.Files), s.filesDir); err != nil {
			return fmt.Errorf("copying files: %w", err)
		}
	}
	if s.survey = footprint.NewSurvey(s.host); len(s.Setup) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.Trial.Interval("wait-bootstrap").Timeout)
	defer cancel()
	result, err := s.host.Run(ctx, remote.Command{Args: s.Setup, Dir: s.filesDir, Env: []string{"NODE_NAME=" + s.node.Name()}})
	s.isSetUp = s.isSetUp || err == nil
	switch {
	case err != nil:
		return fmt.Errorf("running setup: %w", err)
	case s.Builtin != "" && result.Exit.Code == exitLacksTool:
		return &proxy.Unsupported{Capability: proxy.OwnNode, Reason: "the node lacks a program for this pod: " + string(bytes.TrimSpace(result.Output))}
	case !result.Exit.Success():
		return fmt.Errorf("setup ended with %s%s", result.Exit, remote.Quote(result.Output))
	}
	return nil
}

// createNeeds makes all but the pod, and takes the first look.
func (s *scenario) createNeeds(ctx context.Context, perPod []string) (err error) {
	if s.wanted, err = s.manifest.render(s.nodeObject, s.namespace); err != nil {
		return err
	}
	for _, object := range s.wanted.needs {
		if err := s.create(ctx, object); err != nil {
			return err
		}
		if object.GetKind() != "PersistentVolume" {
			continue
		}
		// A claim that comes before its volume is known waits 15 s for the next round.
		err := poll.For(ctx, poll.Interval{Timeout: s.Trial.Interval("wait-pod").Timeout, Poll: 50 * time.Millisecond}, "PersistentVolume "+object.GetName(),
			func(ctx context.Context) (string, error) {
				var volume corev1.PersistentVolume
				if err := s.api.Get(ctx, client.ObjectKey{Name: object.GetName()}, &volume); err != nil || volume.Status.Phase != corev1.VolumePending {
					return "", err
				}
				return "it is Pending", nil
			})
		if err != nil {
			return err
		}
	}
	s.ledger = ledger{perPod: perPod, aliases: []string{s.namespace, "NAMESPACE", s.node.Name(), "NODE"}}
	err = s.lookAtNode(ctx)
	s.ledger.first = s.seen
	return err
}

func (s *scenario) create(ctx context.Context, object *unstructured.Unstructured) error {
	if namespaced, _ := s.api.IsObjectNamespaced(object); !namespaced {
		labels := object.GetLabels()
		if labels == nil {
			labels = map[string]string{}
		}
		labels[proxy.RunLabel] = s.Trial.RunID
		object.SetLabels(labels)
		object.SetNamespace("")
	}
	err := s.api.Create(ctx, object)
	if s.Builtin != "" && workload.Refused(err) {
		return &proxy.Unsupported{Capability: proxy.OwnNode, Reason: "the cluster refuses the pod or its volume: " + err.Error()}
	} else if err != nil {
		return fmt.Errorf("the API server refuses the manifest's %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	s.created = append(s.created, object)
	return nil
}

func (s *scenario) createPod(ctx context.Context) error {
	s.note(report.Step, "starting the pod on "+s.node.Name())
	if err := s.create(ctx, s.wanted.pod); err != nil {
		return err
	}
	s.pod = workload.Pod{Client: s.Trial.Framework.ClientSet.CoreV1().Pods(s.namespace), Object: &corev1.Pod{}}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(s.wanted.pod.Object, s.pod.Object)
}

func (s *scenario) deletePod(ctx context.Context) error {
	s.note(report.Step, "deleting the pod")
	// One that a fault has removed is a finding already.
	return client.IgnoreNotFound(s.pod.Remove(ctx, nil))
}

func (s *scenario) lookAtNode(ctx context.Context) error {
	seen, err := s.survey.Look(ctx, residue.Options{Folders: recordFolders})
	if err == nil {
		s.seen = seen
	}
	return err
}

func (s *scenario) holdings(ctx context.Context) (holdings, error) {
	if err := s.lookAtNode(ctx); err != nil {
		return holdings{}, err
	}
	return s.ledger.read(s.pod.Object, s.seen), nil
}

// deleteObjects goes backwards, and waits for each. The pod has had its time, and goes by force.
func (s *scenario) deleteObjects(ctx context.Context) error {
	for _, object := range slices.Backward(s.created) {
		options := []client.DeleteOption{client.Preconditions{UID: new(object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground)}
		if object.GetKind() == "Pod" {
			options = append(options, client.GracePeriodSeconds(0))
		}
		err := poll.For(ctx, poll.Interval{Timeout: s.Trial.Interval("wait-delete").Timeout, Poll: 100 * time.Millisecond}, object.GetKind()+" "+object.GetName()+" to go",
			func(ctx context.Context) (string, error) {
				if err := s.api.Delete(ctx, object, options...); err != nil {
					return kube.Obstacle(client.IgnoreNotFound(err))
				}
				return "it is being deleted", nil
			})
		if err != nil {
			return err
		}
	}
	s.created = nil
	return nil
}

// clear gives the node back as it was, however the scenario ended.
func (s *scenario) clear(ctx context.Context) (err error) {
	s.clearing.Lock()
	defer s.clearing.Unlock()
	if s.cleared {
		return nil
	}
	if s.Borrowed && s.pod.Object != nil && s.pod.Remove(ctx, new(int64(1))) == nil {
		err = poll.IgnoreTimeUp(poll.For(ctx, s.Trial.Interval("wait-collection"), "the pod to go", s.pod.ObstacleToGone))
	}
	err = errors.Join(err, s.deleteObjects(ctx))
	if s.Borrowed && s.isSetUp && s.teardown != nil {
		_, failure := s.host.Do(ctx, s.teardown...)
		err = errors.Join(err, failure)
	}
	if s.Borrowed && s.filesDir != "" {
		err = errors.Join(err, s.host.Remove(ctx, s.filesDir))
	}
	err = errors.Join(err, s.node.Release(ctx))
	// After an interruption, the trial's cleanup has another go.
	s.cleared = ctx.Err() == nil
	return err
}
