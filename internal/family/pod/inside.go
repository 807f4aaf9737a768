package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/capture"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// view is a running pod, as the API, its node and its own programs show it at one time.
type view struct {
	pod *corev1.Pod
	holdings
	// unready says why the rest was not looked at.
	unready string
	// printed is the check's output, and checkFailure why it has none.
	printed, checkFailure string
	// answering has the ports that took a connection, and silent why each other did not.
	answering []string
	silent    map[string]string
}

func (s *scenario) view(ctx context.Context) (v view, err error) {
	exists, err := s.pod.Refresh(ctx)
	if err != nil {
		return v, err
	}
	v.pod = s.pod.Object
	if v.holdings, err = s.holdings(ctx); err != nil {
		return v, err
	}
	if v.unready = unreadiness(v.pod, v.holdings); !exists {
		v.unready = "it has left the API"
	}
	if v.unready != "" {
		return v, nil
	}
	if v.printed, err = s.check(ctx); err != nil {
		v.checkFailure = err.Error()
	}
	return v, s.dial(ctx, &v)
}

// unreadiness does not trust the API alone, whose status outlasts the containers.
func unreadiness(pod *corev1.Pod, held holdings) string {
	if !podutil.IsPodReady(pod) {
		return workload.Describe(pod)
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.State.Running != nil && !held.has(workload.BareID(status.ContainerID)) {
			return "the API shows container " + status.Name + " as running, and the node does not have it"
		}
	}
	return ""
}

func (s *scenario) check(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Trial.Interval("wait-answer").Timeout)
	defer cancel()
	pod := s.pod.Object
	container := cmp.Or(pod.Annotations["kubectl.kubernetes.io/default-container"], pod.Spec.Containers[0].Name)
	if len(s.Check) == 0 {
		// Even no line of a log takes an answer from kubelet and from the runtime.
		_, err := s.pod.Client.GetLogs(pod.Name, &corev1.PodLogOptions{Container: container, TailLines: new(int64(0))}).DoRaw(ctx)
		if err != nil {
			err = fmt.Errorf("asking for the pod's log: %w", err)
		}
		return "", err
	}
	return capture.Output(func(stdout, stderr io.Writer) error {
		return kube.Exec(ctx, s.Trial.Cluster.GetRESTConfig(), s.Trial.Framework.ClientSet, pod, container, proxy.Command{Args: s.Check, Stdout: stdout, Stderr: stderr})
	})
}

// itsAddress stands among the ports for any answer from the pod, also a refusal.
const itsAddress = "its address"

// dial calls the pod from its node.
func (s *scenario) dial(ctx context.Context, v *view) error {
	const discard = 9
	var names, addresses []string
	add := func(name, host string, port int32) {
		names, addresses = append(names, name), append(addresses, net.JoinHostPort(host, strconv.Itoa(int(port))))
	}
	add(itsAddress, v.pod.Status.PodIP, discard)
	for _, container := range slices.Concat(v.pod.Spec.InitContainers, v.pod.Spec.Containers) {
		for _, port := range container.Ports {
			if port.Protocol != corev1.ProtocolTCP {
				continue
			}
			if add(fmt.Sprint("port ", port.ContainerPort), v.pod.Status.PodIP, port.ContainerPort); port.HostPort != 0 {
				add(fmt.Sprint("hostPort ", port.HostPort), cmp.Or(port.HostIP, v.pod.Status.HostIP), port.HostPort)
			}
		}
	}
	answers, err := remote.Call[[]probe.Dialled](ctx, s.host, "dial", addresses)
	v.silent = map[string]string{}
	for i, answer := range answers {
		if answer.Failure == "" || answer.Refused && names[i] == itsAddress {
			v.answering = append(v.answering, names[i])
		} else {
			v.silent[names[i]] = answer.Failure
		}
	}
	return err
}

// obstacleToStarted is for a pod that nothing has disturbed. It asks the API alone.
func (s *scenario) obstacleToStarted(ctx context.Context) (string, error) {
	exists, err := s.pod.Refresh(ctx)
	pod := s.pod.Object
	switch {
	case err != nil:
		return "", err
	case !exists:
		return "", errors.New("the pod was deleted")
	case podutil.IsPodReady(pod):
		return "", nil
	case pod.Status.Phase == corev1.PodSucceeded:
		return "", errors.New("the pod has ended; give it a command that keeps running")
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull"}, waiting.Reason) {
			return "", fmt.Errorf("the node cannot get the image %s; list an archive of it in images, and set imagePullPolicy to IfNotPresent", status.Image)
		}
	}
	return workload.Describe(pod), workload.Hopeless(pod)
}
