package addon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

// cluster is a trial's cluster with bystanders in it. It serves one scenario at a time.
type cluster struct {
	*Runner
	trial   trialcluster.Cluster
	api     kubernetes.Interface
	lister  *lister
	log     *gate.Log
	gate    *gate.Gate
	shell   *shell
	nodes   []*scratch.Machine
	secrets secrets
	// commands is the client that the add-on's commands are to the API.
	commands gate.Client
	// lifetime ends when the cluster is released. usable also ends, with the cause, when a pod lacks its image.
	lifetime, usable context.Context
	end              context.CancelFunc
	giveUp           context.CancelCauseFunc

	// before is the API at the first look.
	before objects
	// installed and created say which commands have yet to be undone.
	installed, created bool
	// idle is the state with the add-on installed and nothing created, once that has been looked at.
	idle *sweep.Expectation
	// uninstalled means that the last scenario ended with a plain uninstall.
	uninstalled bool
	// spoilt keeps it from being cleared for another scenario.
	spoilt bool
	// stirred is when the suite last did something to which the add-on may react.
	stirred time.Time
	journal journal
}

func (r *Runner) newCluster(ctx context.Context) (*cluster, error) {
	r.Trial.Step("making a cluster for %s", r.Name)
	archives, err := r.archives(ctx)
	if err != nil {
		return nil, err
	}
	trial, err := r.Maker.NewTrialCluster(ctx, trialcluster.Options{Archives: archives})
	if err != nil {
		return nil, err
	}
	c := &cluster{Runner: r, trial: trial}
	c.lifetime, c.end = context.WithCancel(context.WithoutCancel(ctx))
	c.usable, c.giveUp = context.WithCancelCause(c.lifetime)
	return c, nil
}

// prepare goes as far as the first look.
func (c *cluster) prepare(ctx context.Context) error {
	for _, step := range []func(context.Context) error{c.connect, c.openShell, c.plantBystanders, c.openNodes} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	var err error
	if c.journal.position, err = c.log.CatchUp(ctx); err != nil {
		return err
	}
	if err = c.run(ctx, setup); err == nil {
		err = c.awaitWorkloads(ctx)
	}
	if err != nil {
		// It is no fault of the add-on's, in whichever scenario it comes.
		return errors.New(err.Error())
	}
	if c.before, err = c.rest(ctx, c.hold()); err != nil {
		return err
	}
	for _, node := range c.nodes {
		if err := node.TakeFirstLook(ctx, false); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) connect(ctx context.Context) error {
	content, err := os.ReadFile(c.trial.Kubeconfig())
	if err != nil {
		return err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(content)
	if err != nil {
		return err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	if c.api, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	if c.lister, err = newLister(config); err != nil {
		return err
	}
	self, err := c.api.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("asking whose the kubeconfig is: %w", err)
	}
	c.commands = gate.Client{Users: []string{self.Status.UserInfo.Username}}

	if c.log, c.gate, err = gate.OpenIn(c.lifetime, c.trial, c.api); err != nil {
		return err
	}

	pods := c.api.CoreV1().Pods("")
	_, err = kube.StartWatch(c.lifetime, "pods", pods.List, pods.Watch, func(pod *corev1.Pod, _ bool) {
		if err := c.missingImage(pod); err != nil {
			c.giveUp(err)
		}
	})
	return errors.Join(err, c.secrets.follow(c.lifetime, c.api))
}

// missingImage explains a pod that waits for an image which no node will get.
func (s Subject) missingImage(pod *corev1.Pod) error {
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == status.Name })
		if waiting == nil || i < 0 || !slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}, waiting.Reason) {
			continue
		}
		advice := ""
		if containers[i].ImagePullPolicy == corev1.PullAlways {
			advice = `, and set imagePullPolicy: IfNotPresent, since Always (the default for the tag "latest") ignores a loaded image`
		}
		return fmt.Errorf(`pod %s/%s needs the image %s, and the cluster can pull none; list an archive with it under the key "images" of the add-on %s%s`,
			pod.Namespace, pod.Name, containers[i].Image, s.Name, advice)
	}
	return nil
}

func (c *cluster) openShell(ctx context.Context) error {
	kubectl, err := c.Store.Get(ctx, programs.Kubectl, programs.Host())
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp(c.Dir, "addon-")
	if err != nil {
		return err
	}
	if c.shell, err = newShell(root, kubectl.Path, c.trial.Kubeconfig(), c.Env); err != nil {
		return err
	}
	return c.copyFiles(ctx, c.shell.workingDir())
}

func (c *cluster) plantBystanders(ctx context.Context) error {
	manifest, err := c.ReadData("addon/bystanders.yaml")
	if err != nil {
		return err
	}
	file := filepath.Join(c.shell.root, "bystanders.yaml")
	if err := os.WriteFile(file, []byte(strings.ReplaceAll(string(manifest), "${IMAGE}", images.Sandbox)), 0o600); err != nil {
		return err
	}
	if output, err := c.shell.run(ctx, []string{"kubectl", "create", "--validate=false", "--filename", file}); err != nil {
		return fmt.Errorf("planting bystanders: %w: %s", err, output)
	}
	return nil
}

func (c *cluster) release(ctx context.Context) error {
	c.end()
	var failures []error
	for _, node := range c.nodes {
		failures = append(failures, node.Machine.Release(ctx))
	}
	if c.shell != nil {
		failures = append(failures, os.RemoveAll(c.shell.root))
	}
	return errors.Join(append(failures, c.trial.Release(ctx))...)
}
