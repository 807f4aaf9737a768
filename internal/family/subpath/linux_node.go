package subpath

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

const podLogsDir = "/var/log/pods"

// linuxNode inspects a node through snapshots.
type linuxNode struct {
	t      *harness.Trial
	host   *remote.Host
	survey *footprint.Survey
	before baseline
}

func inspectLinux(ctx context.Context, t *harness.Trial, machine proxy.Machine) (inspector, error) {
	host, err := remote.Attach(ctx, machine, t.Programs)
	if err != nil {
		return nil, err
	}
	return &linuxNode{t: t, host: host, survey: footprint.NewSurvey(host)}, nil
}

func (n *linuxNode) look(ctx context.Context, pod *corev1.Pod) (footprint.Evidence, error) {
	extra := residue.Options{Folders: []residue.Folder{{Path: podLogsDir, Depth: 1}}}
	for _, volume := range pod.Spec.Volumes {
		if volume.HostPath != nil {
			extra.Folders = append(extra.Folders, residue.Folder{Path: volume.HostPath.Path})
		}
	}
	return n.survey.Look(ctx, extra)
}

func (n *linuxNode) mark(ctx context.Context, pod *corev1.Pod) error {
	evidence, err := n.look(ctx, pod)
	if err != nil {
		return err
	}
	n.before = newBaseline(pod, evidence)
	// The whole snapshot would show the command lines of a user's other programs.
	n.t.SaveJSON("before.json", n.before.traces)
	if err := n.before.premise(pod); err != nil {
		return err
	}
	n.t.Step("the node holds for the pod: %s", n.before.summary())
	return nil
}

func (n *linuxNode) remains(ctx context.Context, pod *corev1.Pod) ([]residue.Item, error) {
	evidence, err := n.look(ctx, pod)
	if err != nil {
		return nil, err
	}
	return n.before.remains(pod, evidence), nil
}

// traces lists what the node holds of the pod now, of some kinds.
func (n *linuxNode) traces(ctx context.Context, pod *corev1.Pod, kinds ...residue.Kind) ([]footprint.Trace, error) {
	evidence, err := n.look(ctx, pod)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(n.before.find(pod, evidence), func(trace footprint.Trace) bool { return !slices.Contains(kinds, trace.Kind) }), nil
}
