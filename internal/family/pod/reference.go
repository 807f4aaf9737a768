package pod

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// Reference is what a pod does when nothing disturbs it. It comes from two lives
// on one node, since what the second makes anew is a pod's, and not the node's.
type Reference struct {
	// Kubelet and Runtime are versions, as the Node gives them.
	Kubelet, Runtime string
	Steps            map[string][]trace.DaemonStep
	HasClaims        bool
	HasProbe         bool

	// Running has what the node held in each life, and PerPod is for a ledger.
	Running []sweep.Run
	PerPod  []string
	// Printed is the check's output. It is compared across pods only if PrintsAlike.
	Printed     string
	PrintsAlike bool
	// Answering lists the ports that answered, and Silent the others.
	Answering, Silent []string

	// Left is what stayed of the pods.
	Left     []residue.Item
	Evidence Evidence
}

func (r Reference) running() *sweep.Expectation { return sweep.Learn(r.Running...) }

// NotCompared lists what varies by itself.
func (r Reference) NotCompared() string {
	lines := r.running().Masked()
	if !r.PrintsAlike {
		lines = append(lines, "the check's output, after a fault in the stage start: it is another for each pod or node")
	}
	for _, port := range r.Silent {
		lines = append(lines, port+": it does not answer from the node")
	}
	return strings.Join(lines, "\n") + "\n"
}

// life is one undisturbed pod, with the looks that are judged once both have been lived.
type life struct {
	steps   map[string][]trace.DaemonStep
	views   [2]view
	rereads []func(perPod []string) holdings
}

// Learn runs the pod twice.
func (r *Runner) Learn(ctx context.Context) (ref Reference, err error) {
	ref.Evidence, err = r.onNode(ctx, proxy.ClaimOptions{}, func(s *scenario) error {
		info := s.nodeObject.Status.NodeInfo
		ref.Kubelet, ref.Runtime = info.KubeletVersion, info.ContainerRuntimeVersion
		var lives [2]life
		for i := range lives {
			if err := s.deleteObjects(ctx); err != nil {
				return err
			}
			if err := s.liveUndisturbed(ctx, &lives[i], lives[0], &ref); err != nil && i > 0 {
				return fmt.Errorf("on the node where it had run once: %w", err)
			} else if err != nil {
				return err
			}
		}
		return ref.learn(lives, s)
	})
	if err != nil || r.Builtin != "" || ref.Printed == "" || !ref.PrintsAlike {
		return ref, err
	}
	// What it prints may still be another on each node.
	_, err = r.onNode(ctx, proxy.ClaimOptions{}, func(s *scenario) error {
		if err := s.createNeeds(ctx, nil); err != nil {
			return err
		} else if err := s.createPod(ctx); err != nil {
			return err
		}
		elsewhere, err := s.awaitWorking(ctx, ref.Answering)
		ref.PrintsAlike = elsewhere.printed == ref.Printed
		return err
	})
	return ref, err
}

func (s *scenario) liveUndisturbed(ctx context.Context, l *life, first life, ref *Reference) error {
	if err := s.createNeeds(ctx, nil); err != nil {
		return err
	}
	started, err := s.follow(ctx, Point{}, s.createPod, "wait-pod", s.obstacleToStarted)
	if err != nil {
		return fmt.Errorf("%w%s", err, s.warnings(ctx))
	}
	if l.views[0], err = s.awaitWorking(ctx, first.views[1].answering); err != nil {
		return err
	}
	l.keepLook(s)
	// A port may open after the pod is Ready.
	err = poll.Settle(ctx, s.Trial.Interval("watch-quiet"), 0, func() (_ bool, err error) {
		l.views[1], err = s.awaitWorking(ctx, nil)
		return len(l.views[1].silent) == 0, err
	})
	if poll.IgnoreTimeUp(err) != nil {
		return err
	}
	if was, is := l.views[0].printed, l.views[1].printed; was != is {
		return fmt.Errorf("the check printed %.200q and then %.200q with no fault between; let it print only what must stay the same", was, is)
	}
	l.keepLook(s)
	if first.steps != nil {
		ref.PerPod = common(first.views[0].unowned, first.views[1].unowned, l.views[0].unowned, l.views[1].unowned)
		s.ledger.perPod = ref.PerPod
	}

	// The steps go on until the node is clean, which is the verdict on this life.
	var left []residue.Item
	ended, err := s.follow(ctx, Point{}, s.deletePod, "wait-pod-gone", func(ctx context.Context) (_ string, err error) {
		left, err = s.judgeGone(ctx, false)
		return "", err
	})
	ref.Left = append(ref.Left, left...)
	l.steps = map[string][]trace.DaemonStep{Start: started.Steps, End: ended.Steps}
	return err
}

// keepLook keeps the latest look, to be read once it is known what is a pod's.
func (l *life) keepLook(s *scenario) {
	book, pod, seen := s.ledger, s.pod.Object, s.seen
	l.rereads = append(l.rereads, func(perPod []string) holdings {
		book.perPod = perPod
		return book.read(pod, seen)
	})
}

func (r *Reference) learn(lives [2]life, s *scenario) error {
	a, b := lives[0].views[1], lives[1].views[1]
	r.Steps = map[string][]trace.DaemonStep{}
	for _, stage := range []string{Start, End} {
		if r.Steps[stage] = commonSteps(lives[0].steps[stage], lives[1].steps[stage]); len(r.Steps[stage]) == 0 {
			return errors.New("kubelet and the runtime were seen to take no step for the pod's " + stage)
		}
	}
	r.HasClaims, r.HasProbe = len(claims(a.pod)) > 0, hasProbe(a.pod)
	r.Printed, r.PrintsAlike = a.printed, a.printed == b.printed
	r.Answering = common(a.answering, b.answering)
	r.Silent = union(slices.Sorted(maps.Keys(a.silent)), slices.Sorted(maps.Keys(b.silent))...)
	if len(r.Silent) > 0 && s.Builtin != "" {
		return &proxy.Unsupported{Capability: proxy.OwnNode, Reason: fmt.Sprintf("the node's network does not lead to the pod's %s", strings.Join(r.Silent, " and "))}
	}
	for _, l := range lives {
		var run sweep.Run
		for _, reread := range l.rereads {
			run.Looks = append(run.Looks, reread(r.PerPod).state())
		}
		r.Running = append(r.Running, run)
	}
	for _, kind := range []residue.Kind{residue.File, residue.Process, residue.Container, residue.Cgroup} {
		if !slices.ContainsFunc(a.items(), func(item residue.Item) bool { return item.Kind == kind }) {
			return fmt.Errorf("no %s of the running pod can be seen on its node", kind)
		}
	}
	return nil
}

// common gives what all the lists have.
func common(first []string, others ...[]string) []string {
	return slices.DeleteFunc(union(nil, first...), func(name string) bool {
		return slices.ContainsFunc(others, func(other []string) bool { return !slices.Contains(other, name) })
	})
}
