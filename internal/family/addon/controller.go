package addon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/sweep/gate"
)

// controller is the pods that a config's controller key selects, at one time.
type controller struct {
	*cluster
	gate.Client
	pods []corev1.Pod
	// leases are those that it held when it was killed.
	leases []gate.Write
}

func (c *cluster) findController(ctx context.Context) (*controller, error) {
	pods, err := c.api.CoreV1().Pods(c.Controller.Namespace).List(ctx, metav1.ListOptions{LabelSelector: c.Controller.Selector})
	if err != nil {
		return nil, fmt.Errorf("listing the controller's pods: %w", err)
	}
	found := &controller{cluster: c}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && podutil.IsPodReady(&pod) {
			found.pods, found.Pods = append(found.pods, pod), append(found.Pods, string(pod.UID))
			found.Users = append(found.Users, serviceaccount.MakeUsername(pod.Namespace, pod.Spec.ServiceAccountName))
		}
	}
	return found, nil
}

func (c *cluster) requireController(ctx context.Context) (*controller, error) {
	found, err := c.findController(ctx)
	if err == nil && len(found.pods) == 0 {
		err = fmt.Errorf("after install, no Ready pod in the namespace %s matches %q; correct the key \"controller\"", c.Controller.Namespace, c.Controller.Selector)
	}
	return found, err
}

// kill ends the pods' processes with SIGKILL. Then it has the pods replaced and
// frees their Leases, so that neither kubelet's back-off nor an election delays the next.
func (k *controller) kill(ctx context.Context) error {
	killed := 0
	for _, node := range k.nodes {
		count, err := k.killOn(ctx, node)
		if killed += count; err != nil {
			return err
		}
	}
	if killed == 0 {
		return errors.New("no node had a process of the controller's pods to kill")
	}
	for _, pod := range k.pods {
		// Nothing would replace one that has no owner. Kubelet starts it again.
		if metav1.GetControllerOf(&pod) == nil {
			continue
		}
		err := k.api.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))})
		// The controller's own webhook may be in the way, and kubelet then starts it again too.
		if err != nil && !isRefusal(err) {
			return fmt.Errorf("deleting the controller's pod: %w", err)
		}
	}
	return k.freeLeases(ctx)
}

// killOn returns once the processes have ended. It spares the pods' sandboxes.
func (k *controller) killOn(ctx context.Context, node *scratch.Machine) (int, error) {
	options := residue.Options{Kinds: []residue.Kind{residue.Process, residue.Container}}
	first, err := node.Host.Snapshot(ctx, options)
	if err != nil {
		return 0, err
	}
	containers := slices.DeleteFunc(first.Containers, func(c residue.ContainerInfo) bool { return c.Sandbox || !slices.Contains(k.Pods, c.PodUID) })
	running := func(look *residue.Snapshot) (pids []string) {
		for _, p := range look.Processes {
			if slices.ContainsFunc(containers, func(c residue.ContainerInfo) bool { return strings.Contains(p.Cgroup, c.ID) }) {
				pids = append(pids, strconv.Itoa(p.PID))
			}
		}
		return pids
	}
	pids := running(first)
	count := len(pids)
	return count, poll.For(ctx, k.Trial.Interval("wait-exit"), "the controller to end", func(ctx context.Context) (string, error) {
		if len(pids) == 0 {
			return "", nil
		}
		// One may have ended by itself.
		if _, err := node.Do(ctx, append([]string{"sh", "-c", `kill -KILL "$@" || true`, "sh"}, pids...)...); err != nil {
			return "", err
		}
		look, err := node.Host.Snapshot(ctx, options)
		if err != nil {
			return "", err
		}
		pids = running(look)
		return strings.Join(pids, " "), nil
	})
}

// freeLeases does what a leader does when it steps down.
func (k *controller) freeLeases(ctx context.Context) error {
	writes, err := k.log.Since(ctx, 0)
	if err != nil {
		return err
	}
	for _, w := range writes {
		lease := gate.Write{Namespace: w.Namespace, Name: w.Name}
		if w.Resource != gate.Leases || !k.Made(w) || slices.Contains(k.leases, lease) {
			continue
		}
		_, err := k.api.CoordinationV1().Leases(w.Namespace).Patch(ctx, w.Name, types.MergePatchType, []byte(`{"spec": {"holderIdentity": ""}}`), metav1.PatchOptions{})
		if err == nil {
			k.leases = append(k.leases, lease)
		} else if !isRefusal(err) {
			return fmt.Errorf("freeing the Lease %s/%s: %w", w.Namespace, w.Name, err)
		}
	}
	return nil
}

// awaitSuccessor fails unless as many pods as were killed are Ready, and lead.
func (k *controller) awaitSuccessor(ctx context.Context) error {
	within := k.Trial.Interval("wait-pod")
	err := poll.For(ctx, within, "the controller to come back", func(ctx context.Context) (string, error) {
		now, err := k.findController(ctx)
		if err != nil {
			return "", err
		}
		// Kubelet takes a moment to see that a container has ended.
		now.pods = slices.DeleteFunc(now.pods, func(pod corev1.Pod) bool {
			return slices.ContainsFunc(k.pods, func(old corev1.Pod) bool { return old.UID == pod.UID && restarts(old) == restarts(pod) })
		})
		if len(now.pods) < len(k.pods) {
			return fmt.Sprintf("%d of its %d pods are Ready", len(now.pods), len(k.pods)), nil
		}
		return "", nil
	})
	if late, ok := errors.AsType[*poll.TimeUp](err); ok {
		return failure(fmt.Sprintf("the controller had not come back after %s: %s", within.Timeout, late.LastSeen))
	} else if err != nil {
		return err
	}
	// A Lease that stays free was for something other than leading.
	err = poll.For(ctx, k.Trial.Interval("wait-residue"), "a new leader", func(ctx context.Context) (string, error) {
		for _, freed := range k.leases {
			lease, err := k.api.CoordinationV1().Leases(freed.Namespace).Get(ctx, freed.Name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				continue
			} else if err != nil || ptr.Deref(lease.Spec.HolderIdentity, "") == "" {
				return freed.Name + " has no holder", err
			}
		}
		return "", nil
	})
	k.stirred = time.Now()
	k.journal.note("the controller is back")
	return poll.IgnoreTimeUp(err)
}

func restarts(pod corev1.Pod) (count int32) {
	for _, container := range pod.Status.ContainerStatuses {
		count += container.RestartCount
	}
	return count
}
