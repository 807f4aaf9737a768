package addon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// stage is the key of one of an add-on's commands.
type stage string

const (
	setup     stage = "setup"
	install   stage = "install"
	create    stage = "create"
	ready     stage = "ready"
	deletion  stage = "delete"
	uninstall stage = "uninstall"
)

func (s Subject) command(which stage) []string {
	return map[stage][]string{setup: s.Setup, install: s.Install, create: s.Create, ready: s.Ready, deletion: s.Delete, uninstall: s.Uninstall}[which]
}

// failure is an error that is the add-on's doing.
type failure string

func (f failure) Error() string { return string(f) }

// blame makes a finding of a failure, and passes any other error on.
func blame(err error) ([]residue.Item, error) {
	if failed, ok := errors.AsType[failure](err); ok {
		return []residue.Item{{Kind: residue.Outcome, Description: string(failed)}}, nil
	}
	return nil, err
}

// unlessBlamed drops a failure.
func unlessBlamed(err error) error {
	_, err = blame(err)
	return err
}

// run runs a command once, if the add-on has it.
func (c *cluster) run(ctx context.Context, which stage) error {
	interval := "wait-pod"
	if which == deletion || which == uninstall {
		interval = "wait-delete"
	}
	return c.runWithin(ctx, which, c.Trial.Interval(interval).Timeout)
}

func (c *cluster) runWithin(ctx context.Context, which stage, limit time.Duration) error {
	args := c.command(which)
	if len(args) == 0 {
		return nil
	}
	c.journal.note("%s: %s", which, strings.Join(args, " "))
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	output, err := c.shell.run(limited, args)
	c.stirred = time.Now()
	c.journal.quote(output)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err == nil {
		return nil
	}
	ending := fmt.Sprintf("the %s command ended with %v", which, err)
	if limited.Err() != nil {
		ending = fmt.Sprintf("the %s command had not ended after %s", which, limit)
	}
	c.journal.note("%s", ending)
	withoutSecrets, err := c.secrets.remover(ctx)
	if err != nil {
		return err
	}
	return failure(strings.TrimSuffix(ending+": "+remote.ErrorLine(withoutSecrets.Replace(output)), ": "))
}

// repeat runs a command until it succeeds.
func (c *cluster) repeat(ctx context.Context, which stage, interval string) error {
	var last error
	within := c.Trial.Interval(interval)
	within.Poll = max(within.Poll, lookPause)
	err := poll.Until(ctx, within, longestPause, func() (bool, error) {
		last = c.run(ctx, which)
		return last == nil, unlessBlamed(last)
	})
	if errors.Is(err, poll.ErrTimeUp) {
		return last
	}
	return err
}

// install returns once the add-on's workloads are up.
func (c *cluster) install(ctx context.Context) error {
	c.installed, c.uninstalled, c.idle = true, false, nil
	if err := c.run(ctx, install); err != nil {
		return err
	}
	return c.awaitWorkloads(ctx)
}

// create returns once the add-on is ready.
func (c *cluster) create(ctx context.Context) error {
	c.created = true
	if err := c.run(ctx, create); err != nil {
		return err
	}
	return c.repeat(ctx, ready, "wait-pod")
}

func (c *cluster) delete(ctx context.Context) error {
	c.created = len(c.Delete) == 0 && len(c.Create) > 0
	return c.run(ctx, deletion)
}

func (c *cluster) uninstall(ctx context.Context) error {
	c.installed, c.created, c.idle = false, false, nil
	return c.run(ctx, uninstall)
}

// takeDown deletes and uninstalls, with the time in between that a person would
// leave. It lists the commands that failed.
func (c *cluster) takeDown(ctx context.Context) (failures []residue.Item, err error) {
	if c.created {
		if failures, err = blame(c.delete(ctx)); err != nil {
			return nil, err
		}
	}
	now, err := c.rest(ctx, c.hold())
	if err != nil {
		return nil, err
	}
	if wait := time.Until(now.collectorKnowsAt()); wait > 0 {
		c.journal.note("waiting %s for the garbage collector to learn of new kinds", wait.Round(time.Second))
		if err := poll.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
	failed, err := blame(c.uninstall(ctx))
	return append(failures, failed...), err
}
