package orphans

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/windows"
)

// inspect looks at a node until it has no suspect, or they have had their time.
func (s Search) inspect(ctx context.Context, node listedNode, known *knownPods, started time.Time) (_ []residue.Item, err error) {
	if err := cmp.Or(node.unfit, ctx.Err()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.Patience+s.Cleanup.Timeout+s.Confirm)
	defer cancel()
	machine, err := s.Access(ctx, node.name)
	if err != nil {
		return nil, err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Patience)
		defer cancel()
		err = errors.Join(err, machine.Release(ctx))
	}()
	look, err := s.lookerFor(ctx, machine, known)
	if err != nil {
		return nil, err
	}

	suspects, err := look(ctx)
	if err != nil {
		return nil, err
	}
	firstSeen := time.Now()
	for late := false; !late && !settled(suspects); {
		if err := pause(ctx, s.Cleanup, firstSeen); err != nil {
			return nil, err
		}
		late = time.Since(started) >= s.Cleanup.Timeout && time.Since(firstSeen) >= s.Confirm
		later, err := look(ctx)
		if err != nil {
			return nil, err
		}
		suspects = persisting(suspects, later)
	}
	return findings(node.name, suspects), nil
}

func (s Search) lookerFor(ctx context.Context, machine proxy.Machine, known *knownPods) (func(context.Context) ([]footprint.Trace, error), error) {
	if machine.Platform().OS == "windows" {
		return func(ctx context.Context) ([]footprint.Trace, error) {
			report, err := windows.Look(ctx, machine, windows.Request{})
			return judgeWindows(report, known), err
		}, nil
	}
	node, err := s.Attach(ctx, machine)
	if err != nil {
		return nil, err
	}
	survey := footprint.NewSurvey(node)
	return func(ctx context.Context) ([]footprint.Trace, error) {
		evidence, err := survey.Look(ctx, residue.Options{})
		if err != nil {
			return nil, err
		}
		return judgeLinux(evidence, known), nil
	}, nil
}

// pause grows with the time already waited, to go easy on a production cluster.
func pause(ctx context.Context, interval config.Interval, since time.Time) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(max(interval.Poll, min(time.Since(since)/4, 5*time.Second))):
		return nil
	}
}
