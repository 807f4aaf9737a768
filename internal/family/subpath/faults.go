package subpath

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// The faults are for Linux, on an opened target.
func (p *Pod) linux() *linuxNode { return p.inspector.(*linuxNode) }

// DeleteSources has the container delete the file and the folder behind its
// subPaths into an emptyDir and a hostPath.
func (p *Pod) DeleteSources(ctx context.Context) {
	sources := []string{"/mnt/disk-1/file", "/mnt/disk-1/folder", "/mnt/host/file", "/mnt/host/folder"}
	p.t.Fault("deleting the sources of %d subPaths", len(sources))
	_, stderr, err := e2epod.ExecWithOptionsContext(ctx, p.t.Framework, e2epod.ExecOptions{
		Command:   append([]string{"rm", "-r"}, sources...),
		Namespace: p.Object.Namespace, PodName: p.Object.Name, ContainerName: mainContainer,
		CaptureStdout: true, CaptureStderr: true, Quiet: true,
	})
	p.t.Must(err, strings.TrimSpace("deleting the sources "+stderr))

	node := p.linux()
	evidence, err := node.look(ctx, p.Object)
	p.t.Must(err, "looking at the node")
	var sourceless []string
	for _, mount := range evidence.Mounts {
		if _, within, ours := strings.Cut(mount.Path, string(p.Object.UID)+"/volume-subpaths/"); ours && strings.HasSuffix(mount.Root, "//deleted") {
			if volume, _, _ := strings.Cut(within, "/"); volume == "disk-1" || volume == "host-outer" {
				sourceless = append(sourceless, within)
			}
		}
	}
	if slices.Sort(sourceless); len(slices.Compact(sourceless)) != len(sources) {
		p.t.Must(fmt.Errorf("the kernel marks only %q as deleted", sourceless), "proving that the mounts have lost their sources")
	}
	node.before.data = newBaseline(p.Object, evidence).data
}

// HoldMount opens one of the pod's subPath mounts on the node, so that it cannot be unmounted.
func (p *Pod) HoldMount(ctx context.Context) (release func()) {
	traces := p.linux().before.traces
	// The premise has shown that there is one.
	held := traces[slices.IndexFunc(traces, func(t footprint.Trace) bool { return strings.Contains(t.Path, "/volume-subpaths/disk-1/") })].Path
	p.t.Fault("holding %s open", held)
	letGo, err := p.linux().host.Hold(ctx, held)
	p.t.Must(err, "holding the mount")
	letGo = once(letGo)
	p.t.Always(letGo)
	p.held = held
	return func() {
		p.t.Step("releasing the mount")
		p.t.Must(letGo(ctx), "releasing the mount")
	}
}

// GoneWhileHeld watches the deleted pod, and gives a finding if it leaves the API while its mount is held.
func (p *Pod) GoneWhileHeld(ctx context.Context) []residue.Item {
	var mounts []footprint.Trace
	look := func(ctx context.Context) (err error) {
		mounts, err = p.linux().traces(ctx, p.Object, residue.Mount)
		return err
	}
	// Until kubelet is tearing the volumes down, the pod stays whether or not one is busy.
	p.t.Must(poll.For(ctx, p.t.Interval("wait-pod-gone"), "kubelet to unmount the volumes that are not held", func(ctx context.Context) (string, error) {
		err := look(ctx)
		if i := slices.IndexFunc(mounts, func(t footprint.Trace) bool { return strings.Contains(t.Path, "/volumes/") }); i >= 0 {
			return mounts[i].Description, err
		}
		return "", err
	}), "proving that kubelet is tearing the pod down")

	quiet := p.t.Interval("watch-quiet")
	p.t.Step("watching for %s that the pod stays", quiet.Timeout)
	// A UID that has left the API never returns, so polling misses nothing.
	err := poll.For(ctx, quiet, "the pod to go", p.ObstacleToGone)
	if err == nil {
		return []residue.Item{{Kind: residue.Outcome, Description: workload.Name(p.Object) + " was reported gone while " + p.held + " was busy"}}
	}
	p.t.Must(poll.IgnoreTimeUp(err), "watching the pod")
	p.t.Must(look(ctx), "looking at the node")
	if !slices.ContainsFunc(mounts, func(t footprint.Trace) bool { return t.Path == p.held }) {
		p.t.Must(errors.New(p.held+" is no longer mounted"), "proving that the mount was busy")
	}
	return nil
}

// WhileKubeletIsDown kills the kubelet of a claimed node, does something, and
// waits for kubelet to be back. Meanwhile the node itself may be out of reach.
func (p *Pod) WhileKubeletIsDown(ctx context.Context, do func(context.Context)) {
	node := p.target.own
	startKubelet := once(node.StartKubelet)
	p.t.Always(startKubelet)
	p.t.Fault("killing the kubelet of %s", node.Name())
	p.t.Must(node.StopKubelet(ctx), "stopping kubelet")
	p.t.Must(p.kubeletIsSilent(ctx), "proving that kubelet is down")
	leaseRenewal := func(ctx context.Context) (time.Time, error) {
		return kube.LeaseRenewal(ctx, p.t.Framework.ClientSet, corev1.NamespaceNodeLease, node.Name())
	}
	lastRenewal, err := leaseRenewal(ctx)
	p.t.Must(err, "reading the node's Lease")
	do(ctx)

	p.t.Step("starting kubelet again")
	p.t.Must(startKubelet(ctx), "starting kubelet")
	p.t.Must(poll.For(ctx, p.t.Interval("wait-node"), "kubelet to renew its Lease", func(ctx context.Context) (string, error) {
		if renewal, err := leaseRenewal(ctx); err != nil || !renewal.Equal(lastRenewal) {
			return "", err
		}
		return fmt.Sprint("it was renewed at ", lastRenewal), nil
	}), "proving that kubelet is back")
}

// kubeletIsSilent asks for a log, which only a live kubelet serves, and which
// it served a moment ago.
func (p *Pod) kubeletIsSilent(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := p.readLog(ctx); err == nil {
		return errors.New("it still serves the pod's log")
	}
	return nil
}

// once lets the cleanup undo a fault, unless the case has already succeeded in that.
func once(undo func(context.Context) error) func(context.Context) error {
	undone := false
	return func(ctx context.Context) (err error) {
		if !undone {
			err = undo(ctx)
			undone = err == nil
		}
		return err
	}
}
