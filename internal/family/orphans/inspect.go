package orphans

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/windows"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// inspect looks at a node until it has no suspect, or they have had their time.
func (s Search) inspect(ctx context.Context, node listedNode, known *knownPods, started time.Time) (suspects []footprint.Trace, err error) {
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

	if suspects, err = look(ctx); err != nil {
		return nil, err
	}
	suspects, unasked := s.withDefinedStaticPods(ctx, node.name, suspects)
	if settled(suspects) {
		return suspects, unasked
	}
	within := rest(s.Cleanup, started)
	within.Timeout = max(within.Timeout, s.Confirm)
	err = poll.Until(ctx, within, maxPause, func() (bool, error) {
		later, err := look(ctx)
		if suspects = persisting(suspects, later); err != nil {
			suspects = nil
		}
		return settled(suspects), err
	})
	return suspects, errors.Join(unasked, poll.IgnoreTimeUp(err))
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
