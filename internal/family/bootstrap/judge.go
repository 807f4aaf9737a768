package bootstrap

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/pattern"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// Findings is what one scenario shows against a subject under one requirement.
type Findings = sweep.Findings

// After a retry that failed and is not ready, more than mostConsequences differences are one finding.
const (
	consequences     = "with that, the end state differs"
	mostConsequences = 10
)

// Converges judges bootstrap.converges, and after a power cut bootstrap.survives-power-cut.
func (s Subject) Converges(b Baseline, c Crash) *Findings {
	changed := slices.DeleteFunc(keptChanges(c.Retry), func(item residue.Item) bool { return !isFinal(item.Path, b, c) })
	for _, kept := range s.missingKept(c.Retry) {
		if _, existed := c.Retry.KeepBefore[kept]; c.Retry.Succeeded() && !existed {
			changed = append(changed, changeItem(trace.Change{Path: kept, What: "kept, but never made"}))
		}
	}
	failure, departures := s.retryFailure(b, c), c.Departures
	// Where nothing came up, a list of all that is missing would bury the cause.
	if blamed := residue.Untolerated(departures, s.Tolerated()); len(failure) > 0 && len(c.Unready) > 0 && len(blamed) > mostConsequences {
		departures = []residue.Item{{Kind: residue.Outcome, Description: fmt.Sprintf("%s in %d ways, which scenario.json lists", consequences, len(blamed))}}
	}
	findings := &Findings{
		Lead:  c.story() + ", the retry did not converge",
		Items: slices.Concat(failure, c.Unready, departures, changed, c.Lost, c.Stranded),
	}
	for _, file := range c.Stranded {
		findings.Tolerate = append(findings.Tolerate, residue.Rule{
			Kind: residue.File, Match: regexp.MustCompile("^" + regexp.QuoteMeta(file.Description) + "$"),
			Reason: "the undisturbed run makes and removes it, and the crash came in between",
		})
	}
	return findings
}

// isFinal reports whether the crashed run had finished the stage that last writes a kept file.
func isFinal(file string, b Baseline, c Crash) bool {
	if len(b.Run.Stages) == 0 || len(c.Run.Stages) == 0 || c.Point.Kind == trace.Freeze {
		return c.Run.Succeeded()
	}
	reached := b.Run.Stages[min(max(c.Point.Order, len(c.Run.Stages)-1), len(b.Run.Stages)-1)]
	return reached.Keep[file] != "" && reached.Keep[file] == b.Run.KeepAfter[file]
}

// TornDownAfterSuccess judges bootstrap.helper-torn-down on the undisturbed run.
func (s Subject) TornDownAfterSuccess(b Baseline) *Findings {
	return &Findings{Lead: fmt.Sprintf("after a run that succeeded, %s still has", b.Machine), Items: b.HelperLeft, SkipReason: s.processesAllowed()}
}

func (s Subject) processesAllowed() string { return s.OnMachine().CannotFailOn(residue.Process) }

// TornDown judges bootstrap.helper-torn-down, if the run failed or got SIGTERM
// while it had a helper to tear down.
func (s Subject) TornDown(b Baseline, c Crash) *Findings {
	coped := c.Point.Kind == trace.Child && c.Run.Exit.Success()
	atStake := slices.ContainsFunc(s.helperStarts(b.Helper, c.Run), func(start trace.Sighting) bool {
		return start.Ended == 0 || start.Ended >= c.Run.Landing.At
	})
	if len(c.HelperLeft) == 0 && (c.Point.Kind == trace.Kill || coped || !atStake) {
		return nil
	}
	return &Findings{Lead: fmt.Sprintf("%s, the run %s and %s still has", c.story(), c.Run.Ending(), c.Machine), Items: c.HelperLeft}
}

// StaysDownAfterSuccess judges bootstrap.helper-stays-down on the second run.
func (s Subject) StaysDownAfterSuccess(b Baseline) *Findings {
	return &Findings{Lead: "run again after its success, the bootstrap started the helper", Items: s.restarts(b, b.Rerun, 0), SkipReason: s.processesAllowed()}
}

// StaysDown judges bootstrap.helper-stays-down, once a try has got past the
// helper's last stage. A recovery that undoes everything makes the retry a first try.
func (s Subject) StaysDown(b Baseline, c Crash) *Findings {
	var from time.Duration
	if _, finished := s.needEnds(b, c.Run); !finished || s.startsOver(c) {
		if from, finished = s.needEnds(b, c.Retry); !finished {
			return nil
		}
	}
	return &Findings{
		Lead:  fmt.Sprintf("%s, the retry started the helper although stage %s had finished", c.story(), s.Helper.NotAfterStage),
		Items: s.restarts(b, c.Retry, from),
	}
}

func (s Subject) startsOver(c Crash) bool {
	return c.Recovery != nil && len(c.Retry.KeepBefore) == 0 && len(residue.Untolerated(c.Recovery.Left, s.Tolerated())) == 0 &&
		!slices.ContainsFunc(c.Recovery.Left, func(item residue.Item) bool { return item.Kind == residue.Process })
}

func (s Subject) restarts(b Baseline, run trace.Record, from time.Duration) []residue.Item {
	var items []residue.Item
	for _, start := range s.helperStarts(b.Helper, run) {
		if start.Began < from {
			continue
		}
		life := "was still running at its end"
		if start.Ended != 0 {
			life = "ran for " + (start.Ended - start.Began).Round(time.Millisecond).String()
		}
		item := residue.ProcessInfo{PID: start.PID, Name: trace.Program(start.Args), Args: start.Args}.Item()
		item.Description += fmt.Sprintf(": started %s into the run, and %s", start.Began.Round(time.Millisecond), life)
		items = append(items, item)
	}
	return items
}

// Quiet judges bootstrap.quiet-retry.
func (s Subject) Quiet(_ Baseline, c Crash) *Findings {
	if !c.Retry.Succeeded() {
		return &Findings{SkipReason: "the retry did not succeed, which is for bootstrap.converges to judge"}
	}
	findings := &Findings{Lead: c.story() + ", the retry succeeded but printed", SkipReason: s.OnMachine().CannotFailOn(residue.Output)}
	if c.Retry.ErrorLinesCut {
		findings.SkipReason = "errorLine matches too many different lines for all to be judged; make it narrower"
	}
	if !s.ErrorLine.IsZero() {
		if why := cmp.Or(pattern.CannotMatchALine(s.ErrorLine.Regexp), pattern.StrayCharacter(s.ErrorLine.Regexp)); why != "" {
			findings.SkipReason = "errorLine cannot match what it was meant to: " + why
		}
	}
	for _, line := range c.Retry.ErrorLines {
		findings.Items = append(findings.Items, residue.Item{Kind: residue.Output, Description: line})
	}
	return findings
}

// Harmless judges bootstrap.rerun-is-harmless.
func (s Subject) Harmless(b Baseline) *Findings {
	var hung []residue.Item
	if b.Rerun.Overdue {
		hung = failureOf("the second run", b.Rerun)
	}
	files := keptChanges(b.Rerun)
	for _, change := range b.Rerun.Changes {
		if _, kept := b.Rerun.KeepBefore[change.Path]; !kept {
			files = append(files, changeItem(change))
		}
	}
	return &Findings{
		Lead:  fmt.Sprintf("run again after its success, the bootstrap %s and disturbed %s", b.Rerun.Ending(), b.Machine),
		Items: slices.Concat(hung, files, s.restarts(b, b.Rerun, 0), b.Disturbed),
	}
}

// CleanAfterSuccess judges bootstrap.recover-is-clean on a finished machine.
func (s Subject) CleanAfterSuccess(b Baseline) *Findings {
	return b.Recovery.findings("after a run that succeeded")
}

// Clean judges bootstrap.recover-is-clean on a crashed one.
func (s Subject) Clean(_ Baseline, c Crash) *Findings {
	return c.Recovery.findings(c.story())
}

func (r *Recovery) findings(when string) *Findings {
	return &Findings{
		Lead:  fmt.Sprintf("%s, and then the recovery, %s still has", when, r.Machine),
		Items: append(failureOf("the recover command", r.Run), r.Left...),
	}
}

// SparesAfterSuccess judges bootstrap.spares-others on a finished machine.
func (s Subject) SparesAfterSuccess(b Baseline) *Findings {
	return b.Recovery.damage("after a run that succeeded")
}

// Spares judges bootstrap.spares-others on a crashed one.
func (s Subject) Spares(_ Baseline, c Crash) *Findings {
	return c.Recovery.damage(c.story())
}

// damage does not ask how the command ended: one that refuses has spared others.
func (r *Recovery) damage(when string) *Findings {
	return &Findings{Lead: fmt.Sprintf("%s, and then the recovery, things that were on %s before are damaged", when, r.Machine), Items: r.Damage}
}

// retryFailure lets a retry refuse if the run before it outlived its fault and
// finished. An exit code of 0 does not show that, so ready must vouch for it.
func (s Subject) retryFailure(b Baseline, c Crash) []residue.Item {
	finished := c.Run.Succeeded() && len(c.Run.Stages) >= len(b.Run.Stages) && len(s.Ready) > 0
	if finished && c.Recovery == nil && !c.Retry.Overdue {
		return nil
	}
	return failureOf("the retry", c.Retry)
}

func (c Crash) story() string {
	fault := cmp.Or(map[string]string{
		string(trace.Child): "SIGKILL to a child", sweep.PowerCut: "a power cut", sweep.PowerCutKeepingNames: "a power cut that kept names and lost data",
	}[c.Point.Fault], c.Point.Fault)
	if c.Point.Step != "" {
		return fmt.Sprintf("after %s in stage %s, just after %s", fault, c.Point.Stage, c.Point.Step)
	}
	return fmt.Sprintf("after %s in stage %s", fault, c.Point.Stage)
}

func keptChanges(run trace.Record) []residue.Item {
	var items []residue.Item
	for _, file := range slices.Sorted(maps.Keys(run.KeepBefore)) {
		if after, there := run.KeepAfter[file]; !there {
			items = append(items, changeItem(trace.Change{Path: file, What: "kept, but removed"}))
		} else if after != run.KeepBefore[file] {
			items = append(items, changeItem(trace.Change{Path: file, What: "kept, but changed"}))
		}
	}
	return items
}

func changeItem(change trace.Change) residue.Item {
	item := residue.Item{Kind: residue.File, ID: change.Path, Path: change.Path}
	if change.Folder && change.What == "created" {
		change.What, item.Mode = "folder", fs.ModeDir
	}
	item.Description = fmt.Sprintf("%s (%s)", change.Path, change.What)
	return item
}

// failureOf is empty for a run that succeeded.
func failureOf(who string, run trace.Record) []residue.Item {
	if run.Succeeded() {
		return nil
	}
	text := who + " " + run.Ending()
	if len(run.Stages) > 0 {
		text += " in stage " + run.Stages[len(run.Stages)-1].Name
	}
	lines := append(slices.Clone(run.ErrorLines), remote.ErrorLine(run.Output))
	if line := strings.TrimSpace(cmp.Or(lines...)); line != "" {
		text += fmt.Sprintf(": %.300s", line)
	}
	return []residue.Item{{Kind: residue.Outcome, Description: text}}
}
