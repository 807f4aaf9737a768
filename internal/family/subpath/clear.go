package subpath

import (
	"context"
	"errors"
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// clear leaves the node as it was, however the case ended.
func (p *Pod) clear(ctx context.Context) error {
	exists, err := p.Refresh(ctx)
	if err != nil || p.Object.UID == "" {
		return err
	}
	if exists && !p.awaited {
		if err := e2epod.DeletePodWithGracePeriod(ctx, p.t.Framework.ClientSet, p.Object, 1); err != nil {
			return err
		}
		err := p.awaitGone(ctx)
		if !p.awaited {
			return err
		}
		exists = err != nil
	}

	cleared, err := p.clearThroughProbe(ctx, exists)
	failures := []error{err}
	if exists {
		// Otherwise the namespace could never go.
		failures = append(failures, e2epod.DeletePodWithGracePeriod(ctx, p.t.Framework.ClientSet, p.Object, 0))
		if !cleared {
			p.t.Step("the stuck pod was deleted by force; its folder may stay on %s until kubelet restarts", p.target.node.Name)
		}
	}
	if !cleared && len(hostData(p.Object)) > 0 {
		if err := p.sweep(ctx); err != nil {
			failures = append(failures, fmt.Errorf("%s stays on node %s: %w", hostFolder(p.Object.Namespace, p.target.node), p.target.node.Name, err))
		}
	}
	return errors.Join(failures...)
}

// clearThroughProbe clears a Linux node that the case has opened. It opens
// another only if the pod is stuck, or never ran, as then a sweeper would not do.
func (p *Pod) clearThroughProbe(ctx context.Context, stuck bool) (cleared bool, err error) {
	if isWindows(p.target.node) || (p.inspector == nil && !stuck && p.log != "") {
		return false, nil
	}
	err = p.withInspector(ctx, func(node inspector) error {
		return node.(*linuxNode).clear(ctx, p.Object, hostFolder(p.Object.Namespace, p.target.node), p.nodeWatched)
	})
	if _, noAccess := errors.AsType[*proxy.Unsupported](err); noAccess {
		return false, nil
	}
	return err == nil, err
}

// clear removes the deleted pod's folder and its hostPath data, unmounting first,
// and what the runtime may keep of a killed sandbox.
func (n *linuxNode) clear(ctx context.Context, pod *corev1.Pod, hostFolder string, watched bool) error {
	var paths []string
	var processes []footprint.Trace
	loneShim := func() bool { return len(processes) == 1 && processes[0].Shim }
	err := poll.For(ctx, n.t.Interval("wait-residue"), "the pod's processes to end", func(ctx context.Context) (string, error) {
		traces, err := n.traces(ctx, pod, residue.Process, residue.File, residue.Mount)
		paths, processes = nil, nil
		for _, trace := range traces {
			switch {
			case trace.Kind == residue.Process:
				processes = append(processes, trace)
			case trace.Kind == residue.File, trace.Container != "" && path.Base(trace.Path) == "shm":
				paths = append(paths, trace.Path)
			}
		}
		if len(processes) == 0 || (watched && loneShim()) {
			return "", err
		}
		return processes[0].Description, nil
	})
	if poll.IgnoreTimeUp(err) == nil && loneShim() {
		// Nothing else will ever end a shim that has outlived its containers.
		err = n.host.Adopt(probe.Started{PID: processes[0].PID, StartTicks: processes[0].StartTicks}).Signal(ctx, remote.SIGKILL)
		if errors.Is(err, remote.ErrEnded) {
			err = nil // it was already on its way out
		}
	}
	if err != nil {
		return err
	}
	for _, left := range append(paths, hostFolder) {
		err = errors.Join(err, n.host.Remove(ctx, left))
	}
	return err
}

// sweep removes the hostPath data through the API alone.
func (p *Pod) sweep(ctx context.Context) error {
	manifest, err := sweeperManifest(p.Object.Namespace, p.target.node)
	if err != nil {
		return err
	}
	sweeper, err := p.Client.Create(ctx, manifest, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	err = poll.For(ctx, p.t.Interval("wait-pod"), "the sweeper pod to finish", func(ctx context.Context) (string, error) {
		live, err := p.Client.Get(ctx, sweeper.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		// The phase follows only once kubelet has stopped the sandbox.
		if status := e2epod.FindContainerStatusInPod(live, manifest.Spec.Containers[0].Name); status != nil &&
			status.State.Terminated != nil && status.State.Terminated.ExitCode == 0 {
			return "", nil
		}
		return workload.Describe(live), workload.Hopeless(live)
	})
	return errors.Join(err, e2epod.DeletePodWithGracePeriod(ctx, p.t.Framework.ClientSet, sweeper, 1))
}
