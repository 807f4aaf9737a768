package pod

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

const (
	// mostUnderWay bounds the family's nodes, most of which are waiting.
	mostUnderWay = 12
	// triesPerPoint is how often a step may fail to come before its point is left out.
	triesPerPoint = 2
)

// Tried is a point whose fault has landed, or at which something went wrong.
type Tried struct {
	Point Point
	// Running is what was wrong with the pod after the fault, and Left what stayed once it was deleted.
	Running, Left []residue.Item
	// Unjudged says why Running is empty, if that is no pass.
	Unjudged string
	Error    string
	Evidence Evidence
}

// Estimate is how long some points take, on two cores if they can run side by side.
func (r *Runner) Estimate(points int) time.Duration {
	each := 3 * time.Second
	if r.Borrowed || r.exclusive {
		each = 20 * time.Second
	}
	return time.Duration(points) * each
}

// Try plays each point on a node of its own. It belongs on the spec's own goroutine.
func (r *Runner) Try(ctx context.Context, ref Reference, points []Point) ([]Tried, error) {
	pace := sweep.Pace{Turns: r.Trial, Most: min(len(points), mostUnderWay), Patience: 10 * time.Second}
	if r.Borrowed || r.exclusive {
		pace = sweep.Pace{Most: 1}
	}
	if err := r.addNamespaces(ctx, pace.Most); err != nil {
		return nil, err
	}
	all := sweep.Try(ctx, pace, points, func(p Point, idle func()) *Tried {
		for range triesPerPoint {
			tried, landed := &Tried{Point: p}, false
			var err error
			tried.Evidence, err = r.onNode(ctx, proxy.ClaimOptions{PowerCut: p.stopsDisk()}, func(s *scenario) (err error) {
				landed, err = s.play(ctx, ref, tried, idle)
				return err
			})
			if err != nil {
				tried.Error = err.Error()
			}
			if landed || err != nil {
				return tried
			}
		}
		return nil
	})
	var tried []Tried
	for _, one := range slices.DeleteFunc(all, func(one *Tried) bool { return one == nil }) {
		tried = append(tried, *one)
	}
	return tried, context.Cause(ctx)
}

// play is a pod's whole life, with one fault in it.
func (s *scenario) play(ctx context.Context, ref Reference, tried *Tried, idle func()) (landed bool, err error) {
	p := tried.Point
	if err := s.createNeeds(ctx, ref.PerPod); err != nil {
		return false, err
	}
	if p.stopsDisk() {
		disk, ok := s.node.(proxy.PowerCutter)
		if !ok {
			return false, errors.New("the provider supports power cuts, but its node is no proxy.PowerCutter")
		} else if err := disk.Sync(ctx); err != nil {
			return false, err
		}
	}

	var before *view
	if p.Stage == Start {
		landed, err = s.strikeAfterStep(ctx, p, s.createPod, "wait-pod", s.obstacleToStarted)
	} else if err = s.createPod(ctx); err == nil {
		before = new(view)
		*before, err = s.awaitWorking(ctx, ref.Answering)
	}
	switch {
	case err != nil:
	case p.Stage == Run:
		landed, err = true, s.strikeRunning(ctx, p)
	case p.Stage == End:
		landed, err = s.strikeAfterStep(ctx, p, s.deletePod, "wait-pod-gone", func(ctx context.Context) (string, error) {
			_, err := s.judgeGone(ctx, false)
			return "", err
		})
	}
	if err != nil || !landed {
		return false, err
	}
	idle()
	s.point, s.knownFaults = p.Name(), ref.knownFaults()

	if p.Stage != End {
		keeps := p.Stage == Run && (p.Victim == trace.Kubelet || p.Victim == trace.Runtime)
		if tried.Running, err = s.judgeRunning(ctx, ref, before, keeps); errors.Is(err, errPodFailed) {
			tried.Running, tried.Unjudged = nil, err.Error()
		} else if err != nil {
			return true, err
		}
		if err := s.deletePod(ctx); err != nil {
			return true, err
		}
	}
	tried.Left, err = s.judgeGone(ctx, p.Stage == End)
	if err != nil {
		return true, err
	} else if p.Stage == End {
		return true, s.unexplained(tried.Left)
	}
	return true, s.unexplained(tried.Running)
}

// Survival is how a pod that was not ending came through the fault.
func (t Tried) Survival() *sweep.Findings {
	return &sweep.Findings{Lead: "After " + t.Point.Name() + ", the pod is not as it should be:", Items: t.Running, SkipReason: t.Unjudged}
}

// Cleanliness is what stayed of the pod.
func (t Tried) Cleanliness() *sweep.Findings {
	return &sweep.Findings{Lead: "After " + t.Point.Name() + ", the deleted pod has left:", Items: t.Left}
}

// Recovery is both.
func (t Tried) Recovery() *sweep.Findings {
	items := slices.Clone(t.Running)
	for _, item := range t.Left {
		item.Description += ", once the pod was deleted"
		items = append(items, item)
	}
	return &sweep.Findings{Lead: "After " + t.Point.Name() + " and a boot:", Items: items, SkipReason: t.Unjudged}
}
