package bootstrap

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// fewestLooks keeps a slow way into the machine from hiding what comes and goes.
const fewestLooks = 8

// mayDiffer is left out of an end state.
var mayDiffer = []residue.Rule{
	{Kind: residue.File, Match: regexp.MustCompile(`^(the removal of )?/var/log(/|$)`), Reason: "logs may differ or be absent"},
	{
		Kind: residue.File, Match: regexp.MustCompile(`^(the removal of )?/(run|var/lib)/containerd(/|$)`),
		Reason: "containerd numbers its own files as it goes; its containers and mounts are compared",
	},
	{
		Kind: residue.File, Match: regexp.MustCompile(`^(the removal of )?/var/lib/kubelet/pods/[^/]+/containers/`),
		Reason: "kubelet keeps a log of how each container ended, and a busy machine restarts some",
	},
	{
		Kind: residue.File, Match: regexp.MustCompile(`^/var/lib/kubelet/(actuated|allocated)_pods_state$`),
		Reason: "kubelet lists a pod that is gone until it next has cause to write the file",
	},
}

// printedState is the lines of the state command, or its failure.
func (s *scenario) printedState(ctx context.Context) (printed []sweep.Fact, err error) {
	if len(s.State) == 0 {
		return nil, nil
	}
	run, err := s.machine.Trace(ctx, s.machine.Request("wait-exit", s.State...))
	if err != nil {
		return nil, err
	}
	if failure := failureOf("the state command", run); len(failure) > 0 {
		return []sweep.Fact{{Item: failure[0], Name: "a failure of the state command"}}, nil
	}
	for line := range strings.Lines(run.Output) {
		if line = strings.TrimSpace(line); line != "" {
			name := "the state line " + strings.ReplaceAll(line, s.machine.Name(), "MACHINE")
			printed = append(printed, sweep.Fact{Item: residue.Item{Kind: residue.Output, Description: "the state line " + line}, Name: name})
		}
	}
	return printed, nil
}

// state is the whole machine, and the lines of the state command.
func (s *scenario) state(ctx context.Context) (sweep.State, error) {
	printed, err := s.printedState(ctx)
	if err != nil {
		return sweep.State{}, err
	}
	state, err := s.machine.State(ctx)
	state.Facts = slices.DeleteFunc(append(state.Facts, printed...), func(fact sweep.Fact) bool {
		return slices.ContainsFunc(mayDiffer, func(rule residue.Rule) bool { return rule.Kind == fact.Item.Kind && rule.Match.MatchString(fact.Name) })
	})
	state.Kinds = append(state.Kinds, residue.Output, residue.Outcome)
	return state, err
}

// watchEnd looks at a finished machine for watch-quiet. Daemons get the first half
// of that to finish starting. It also gives the snapshots of what runs.
func (s *scenario) watchEnd(ctx context.Context, run trace.Record) (end sweep.Run, running []*residue.Snapshot, err error) {
	half := s.Trial.Interval("watch-quiet")
	half.Timeout /= 2
	lookAtAll := func() error {
		state, err := s.state(ctx)
		end.Looks = append(end.Looks, state)
		if i := slices.IndexFunc(state.Facts, func(fact sweep.Fact) bool { return fact.Item.Kind == residue.Outcome }); i >= 0 {
			return errors.New(state.Facts[i].Item.Description)
		}
		return err
	}
	if err := poll.Sleep(ctx, half.Timeout); err != nil {
		return end, nil, err
	}
	err = lookAtAll()
	for len(running) < fewestLooks && err == nil {
		err = poll.IgnoreTimeUp(poll.Until(ctx, half, 0, func() (bool, error) {
			look, err := s.machine.Look(ctx, scratch.RunningKinds...)
			if err == nil {
				running, end.Looks = append(running, look), append(end.Looks, s.machine.Running(look))
			}
			return false, err
		}))
	}
	if err == nil {
		err = lookAtAll()
	}
	end.Temporary = run.Temporary
	return end, running, err
}

// reachEnd waits until the machine is in the expected state, and sees that this
// lasts for watch-quiet. It gives the last state that it saw.
func (s *scenario) reachEnd(ctx context.Context, expected *sweep.Expectation) (state sweep.State, err error) {
	look := s.machine.FinalWhenStill(func(ctx context.Context) (_ []residue.Item, underWay bool, err error) {
		state, err = s.state(ctx)
		differences, _ := expected.Differences(state)
		// While a daemon is starting or ending, its files may yet follow.
		return differences, slices.ContainsFunc(s.machine.Blamed(differences), func(item residue.Item) bool { return item.Kind != residue.File }), err
	})
	differences, err := s.machine.Settle(ctx, 0, look)
	if err != nil || len(s.machine.Blamed(differences)) > 0 {
		return state, err
	}
	if err := poll.Sleep(ctx, s.machine.Interval("watch-quiet").Timeout); err != nil {
		return state, err
	}
	_, err = s.machine.Settle(ctx, 0, look)
	return state, err
}

// runAgain is a further undisturbed run, on a machine of its own, after so many earlier ones.
func (r *Runner) runAgain(ctx context.Context, earlier int, wholeImage bool) (run trace.Record, end sweep.Run, err error) {
	nextSecond := time.Now().Truncate(time.Second).Add(time.Second)
	err = r.onMachine(ctx, func(s *scenario) error {
		if err := s.prepare(ctx, wholeImage); err != nil {
			return err
		}
		// Otherwise a PID in a file would be the same in every undisturbed run.
		forks := fmt.Sprintf("for _ in {1..%d}; do (:); done", 101*earlier)
		if _, err := s.machine.Do(ctx, "bash", "-c", forks); err != nil {
			return err
		}
		// So would a time in whole seconds.
		if err := poll.Sleep(ctx, time.Until(nextSecond)); err != nil {
			return err
		}
		if run, err = s.runToSuccess(ctx); err != nil {
			return err
		}
		end, _, err = s.watchEnd(ctx, run)
		return err
	})
	if err != nil {
		err = fmt.Errorf("on a further machine, %w", err)
	}
	return run, end, err
}

// lasting lists the processes that every look found, but for a loop's sleep.
func lasting(looks []*residue.Snapshot) *residue.Snapshot {
	processes := slices.Clone(looks[0].Processes)
	for _, look := range looks[1:] {
		processes = slices.DeleteFunc(processes, func(p residue.ProcessInfo) bool {
			return p.Name == "sleep" && p.PPID > 1 || !slices.ContainsFunc(look.Processes, func(other residue.ProcessInfo) bool {
				return other.PID == p.PID && other.StartTicks == p.StartTicks
			})
		})
	}
	return &residue.Snapshot{Processes: processes}
}
