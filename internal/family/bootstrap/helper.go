package bootstrap

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// identifyHelper picks the helper from all that the pattern matched in a run.
// What it names as the program or script goes before what only has it as an
// argument, such as a container's shim. Among equals the longest life wins.
func identifyHelper(pattern *regexp.Regexp, run trace.Record) *trace.Identity {
	var helper *trace.Identity
	var helperIsNamed bool
	var longest time.Duration
	for _, sighting := range run.Sightings {
		identity, matches := trace.Identify(pattern, sighting.Args)
		named := identity.Naming == identity.Program || identity.Naming == trace.Script(sighting.Args)
		life := cmp.Or(sighting.Ended, run.Took) - sighting.Began
		if matches && (helper == nil || named && !helperIsNamed || named == helperIsNamed && life > longest) {
			helper, helperIsNamed, longest = &identity, named, life
		}
	}
	return helper
}

// helperStarts leaves out the commands that only name the helper.
func (s Subject) helperStarts(helper *trace.Identity, run trace.Record) []trace.Sighting {
	return slices.DeleteFunc(slices.Clone(run.Sightings), func(sighting trace.Sighting) bool {
		return helper == nil || !helper.Is(s.Helper.Process.Regexp, sighting.Args)
	})
}

func (s Subject) helperRanAt(b Baseline, when time.Duration) bool {
	return slices.ContainsFunc(s.helperStarts(b.Helper, b.Run), func(start trace.Sighting) bool {
		return start.Began <= when && (start.Ended == 0 || when < start.Ended)
	})
}

// helperIn lists the helper's processes and containers. PIDs give away its
// children, and one that has rewritten its command line.
func (s Subject) helperIn(snapshot *residue.Snapshot, helper *trace.Identity, run trace.Record) []residue.Item {
	starts := s.helperStarts(helper, run)
	var items []residue.Item
	for _, process := range snapshot.Processes {
		started := slices.ContainsFunc(starts, func(start trace.Sighting) bool { return slices.Contains(start.Survivors, process.PID) })
		if started || helper.Is(s.Helper.Process.Regexp, process.Args) {
			items = append(items, process.Item())
		}
	}
	for _, container := range snapshot.Containers {
		if helper.Is(s.Helper.Process.Regexp, container.Args) {
			items = append(items, container.Item())
		}
	}
	return items
}

// needEnds gives when a run had finished the last stage that needs the helper,
// which is when it began one that comes later in the undisturbed run.
func (s Subject) needEnds(b Baseline, run trace.Record) (when time.Duration, finished bool) {
	last := -1
	for i, stage := range b.Run.Stages {
		if stage.Name == s.Helper.NotAfterStage {
			last = i
		}
	}
	for _, stage := range run.Stages {
		if slices.IndexFunc(b.Run.Stages, func(known trace.Stage) bool { return known.Name == stage.Name }) > last {
			return stage.Began, true
		}
	}
	return 0, false
}

// HelperPremise is an error if the undisturbed run does not bear out what the
// config says of the helper.
func (s Subject) HelperPremise(b Baseline) error {
	if b.Helper == nil {
		return fmt.Errorf("no program that the undisturbed run started has a command line that matches helper.process, %s", s.Helper.Process)
	}
	var names []string
	for _, stage := range b.Run.Stages {
		names = append(names, stage.Name)
	}
	if s.Helper.NotAfterStage != "" && !slices.Contains(names, s.Helper.NotAfterStage) {
		return fmt.Errorf("helper.notAfterStage is %q, but the stages are %q", s.Helper.NotAfterStage, names)
	}
	return nil
}
