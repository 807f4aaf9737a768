package subpath

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

const (
	mainContainer = "mounts"
	// graceSeconds is the grace period that the requirement names.
	graceSeconds = 30
)

// Pod is the family's pod, running on a target. Its methods end the trial when
// they cannot go on.
type Pod struct {
	t      *harness.Trial
	target Target
	workload.Pod
	log string
	// inspector is nil while only the API is in use.
	inspector inspector
	// held is the mount that HoldMount keeps busy.
	held string
	// awaited is set once kubelet has had all its time to end the deleted pod.
	awaited bool
	// nodeWatched says that what the node holds of the pod has had its time to go.
	nodeWatched bool
}

// inspector looks at what a pod has on its node.
type inspector interface {
	// mark proves that the running pod has what remains will look for, and notes its identity.
	mark(ctx context.Context, pod *corev1.Pod) error
	remains(ctx context.Context, pod *corev1.Pod) ([]residue.Item, error)
}

// Refusal says why admission will not have the pod, or is empty.
func Refusal(ctx context.Context, t *harness.Trial, target Target, shape Shape) string {
	namespace := t.Framework.Namespace.Name
	manifest, err := Manifest(namespace, target.node, shape)
	t.Must(err, "building the pod")
	_, err = t.Framework.ClientSet.CoreV1().Pods(namespace).Create(ctx, manifest, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if workload.Refused(err) {
		return "the cluster refuses the pod: " + err.Error()
	}
	t.Must(err, "trying the pod in a dry run")
	return ""
}

// Start runs the pod until it has shown its mounts. On an opened target it also
// proves that the node holds what the pod must not leave behind.
func Start(ctx context.Context, t *harness.Trial, target Target, shape Shape) *Pod {
	if reason := Refusal(ctx, t, target, shape); reason != "" {
		t.Skip(reason)
	}
	namespace := t.Framework.Namespace.Name
	manifest, err := Manifest(namespace, target.node, shape)
	t.Must(err, "building the pod")
	p := &Pod{t: t, target: target, Pod: workload.Pod{Client: t.Framework.ClientSet.CoreV1().Pods(namespace), Object: manifest}}

	t.Step("starting pod %s on %s", manifest.Name, target.node.Name)
	t.Must(createSources(ctx, t.Framework.ClientSet.CoreV1(), namespace), "creating the ConfigMap and the Secret")
	t.Cleanup(p.clear)
	created, err := p.Client.Create(ctx, manifest, metav1.CreateOptions{})
	t.Must(err, "creating the pod")
	p.Object = created
	if target.machine != nil {
		p.inspector, err = inspect(ctx, t, target.machine)
		t.Must(err, "reaching node "+target.node.Name)
	}
	t.Must(p.awaitMounts(ctx, shape), "starting the pod")

	if shape.ExitsOnce {
		t.Fault("the container has exited and been restarted")
	}
	if p.inspector != nil {
		if wrong := wrongContent(p.Object, p.log); len(wrong) > 0 {
			t.Must(errors.New(wrong[0].Description), "proving that the mounts work")
		}
		t.Must(p.inspector.mark(ctx, p.Object), "proving that the node holds the running pod")
	}
	return p
}

func createSources(ctx context.Context, client typedcorev1.CoreV1Interface, namespace string) error {
	configMap, err := load[corev1.ConfigMap]("configmap.yaml")
	if err != nil {
		return err
	}
	secret, err := load[corev1.Secret]("secret.yaml")
	if err != nil {
		return err
	}
	_, configMapErr := client.ConfigMaps(namespace).Create(ctx, configMap, metav1.CreateOptions{})
	_, secretErr := client.Secrets(namespace).Create(ctx, secret, metav1.CreateOptions{})
	// An earlier variant of the spec has made the same ones.
	return errors.Join(slices.DeleteFunc([]error{configMapErr, secretErr}, apierrors.IsAlreadyExists)...)
}

func (p *Pod) awaitMounts(ctx context.Context, shape Shape) error {
	return poll.For(ctx, p.t.Interval("wait-pod"), "the container to list its mounts", func(ctx context.Context) (string, error) {
		if exists, err := p.Refresh(ctx); err != nil || !exists {
			return "", errors.Join(errors.New("the pod cannot be read, or was deleted"), err)
		}
		if err := workload.Hopeless(p.Object); err != nil || mainStatus(p.Object).State.Running == nil {
			return workload.Describe(p.Object), err
		}
		// Kubelet serves the second run's log before the API knows of that run.
		if shape.ExitsOnce && mainStatus(p.Object).RestartCount == 0 {
			return "the container has not restarted", nil
		}
		log, err := p.readLog(ctx)
		if err != nil {
			// The container may be between two runs.
			return "its log cannot be read: " + err.Error(), nil
		}
		if !strings.Contains(log, endOfMounts) {
			return "the container runs, and has not finished the list", nil
		}
		// The status must be that of the run which wrote the log.
		running := mainStatus(p.Object).ContainerID
		if _, err := p.Refresh(ctx); err != nil || mainStatus(p.Object).ContainerID != running {
			return workload.Describe(p.Object), err
		}
		p.log = log
		return "", nil
	})
}

func (p *Pod) readLog(ctx context.Context) (string, error) {
	return e2epod.GetPodLogs(ctx, p.t.Framework.ClientSet, p.Object.Namespace, p.Object.Name, mainContainer)
}

// Delete deletes the pod with the requirement's grace period.
func (p *Pod) Delete(ctx context.Context) {
	p.t.Step("deleting the pod with %d s of grace", graceSeconds)
	p.delete(ctx, graceSeconds)
}

// DeleteByForce removes the pod from the API without waiting for kubelet.
func (p *Pod) DeleteByForce(ctx context.Context) {
	p.t.Fault("deleting the pod by force")
	p.t.Expect(forcedDeleteDeviations(p.target.node)...)
	p.delete(ctx, 0)
}

func (p *Pod) delete(ctx context.Context, grace int64) {
	p.t.Must(p.Remove(ctx, &grace), "deleting the pod")
}

func mainStatus(pod *corev1.Pod) corev1.ContainerStatus {
	if status := e2epod.FindContainerStatusInPod(pod, mainContainer); status != nil {
		return *status
	}
	return corev1.ContainerStatus{}
}
