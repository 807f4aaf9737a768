package subpath

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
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
		Namespace: p.object.Namespace, PodName: p.object.Name, ContainerName: mainContainer,
		CaptureStdout: true, CaptureStderr: true, Quiet: true,
	})
	p.t.Must(err, strings.TrimSpace("deleting the sources "+stderr))

	node := p.linux()
	evidence, err := node.look(ctx, p.object)
	p.t.Must(err, "looking at the node")
	var sourceless []string
	for _, mount := range evidence.Mounts {
		if _, within, ours := strings.Cut(mount.Path, string(p.object.UID)+"/volume-subpaths/"); ours && strings.HasSuffix(mount.Root, "//deleted") {
			if volume, _, _ := strings.Cut(within, "/"); volume == "disk-1" || volume == "host-outer" {
				sourceless = append(sourceless, within)
			}
		}
	}
	if slices.Sort(sourceless); len(slices.Compact(sourceless)) != len(sources) {
		p.t.Must(fmt.Errorf("the kernel marks only %q as deleted", sourceless), "proving that the mounts have lost their sources")
	}
	node.before.data = newBaseline(p.object, evidence).data
}

// HoldMount opens one of the pod's subPath mounts on the node, so that it cannot be unmounted.
func (p *Pod) HoldMount(ctx context.Context) (release func()) {
	traces := p.linux().before.traces
	// The premise has shown that there is one.
	held := traces[slices.IndexFunc(traces, func(t footprint.Trace) bool { return strings.Contains(t.Path, "/volume-subpaths/disk-1/") })].Path
	p.t.Fault("holding %s open", held)
	letGo, err := p.linux().host.Hold(ctx, held)
	p.t.Must(err, "holding the mount")
	released := false
	p.t.Always(func(ctx context.Context) error {
		if released {
			return nil
		}
		return letGo(ctx)
	})
	p.held = held
	return func() {
		p.t.Step("releasing the mount")
		p.t.Must(letGo(ctx), "releasing the mount")
		released = true
	}
}

// JudgeStays judges that the deleted pod stays in the API while its mount is held.
func (p *Pod) JudgeStays(ctx context.Context) {
	var mounts []footprint.Trace
	look := func(ctx context.Context) (err error) {
		mounts, err = p.linux().traces(ctx, p.object, residue.Mount)
		return err
	}
	// Until kubelet is tearing the volumes down, the pod stays whether or not one is busy.
	p.t.Must(await(ctx, p.t.Interval("wait-pod-gone"), "kubelet to unmount the volumes that are not held", func(ctx context.Context) (string, error) {
		err := look(ctx)
		if i := slices.IndexFunc(mounts, func(t footprint.Trace) bool { return strings.Contains(t.Path, "/volumes/") }); i >= 0 {
			return mounts[i].Description, err
		}
		return "", err
	}), "proving that kubelet is tearing the pod down")

	quiet := p.t.Interval("watch-quiet")
	p.t.Step("watching for %s that the pod stays", quiet.Timeout)
	p.t.Judge(ctx, harness.Judgement{
		Lead: "with one of its mounts held busy",
		// A UID that has left the API never returns, so polling misses nothing.
		Look: func(ctx context.Context) ([]residue.Item, error) {
			if exists, err := p.refresh(ctx); exists || err != nil {
				return nil, err
			}
			return []residue.Item{{Kind: residue.Outcome, Description: podName(p.object) + " was reported gone while " + p.held + " was busy"}}, nil
		},
		Within: config.Interval{Poll: quiet.Poll},
		Hold:   quiet.Timeout,
	})
	p.t.Must(look(ctx), "looking at the node")
	if !slices.ContainsFunc(mounts, func(t footprint.Trace) bool { return t.Path == p.held }) {
		p.t.Must(errors.New(p.held+" is no longer mounted"), "proving that the mount was busy")
	}
}

// WhileKubeletIsDown kills the kubelet of a claimed node, does something, and
// waits for kubelet to be back. Meanwhile the node itself may be out of reach.
func (p *Pod) WhileKubeletIsDown(ctx context.Context, do func(context.Context)) {
	node, down := p.target.own, true
	p.t.Always(func(ctx context.Context) error {
		if !down {
			return nil
		}
		return node.StartKubelet(ctx)
	})
	p.t.Fault("killing the kubelet of %s", node.Name())
	p.t.Must(node.StopKubelet(ctx), "stopping kubelet")
	p.t.Must(p.kubeletIsSilent(ctx), "proving that kubelet is down")
	lastRenewal, err := p.leaseRenewal(ctx)
	p.t.Must(err, "reading the node's Lease")
	do(ctx)

	p.t.Step("starting kubelet again")
	p.t.Must(node.StartKubelet(ctx), "starting kubelet")
	down = false
	p.t.Must(await(ctx, p.t.Interval("wait-node"), "kubelet to renew its Lease", func(ctx context.Context) (string, error) {
		if renewal, err := p.leaseRenewal(ctx); err != nil || !renewal.Equal(lastRenewal) {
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

// leaseRenewal is nil if there is no Lease yet: a new node can be Ready before
// its kubelet has made one.
func (p *Pod) leaseRenewal(ctx context.Context) (*metav1.MicroTime, error) {
	lease, err := p.t.Framework.ClientSet.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, p.target.node.Name, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return lease.Spec.RenewTime, nil
}
