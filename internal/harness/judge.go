package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

const (
	// maxListed bounds the residue that one result lists. All of it is judged.
	maxListed = 200
	// defaultPoll serves a Hold that comes with no interval.
	defaultPoll = 100 * time.Millisecond
)

// Look lists what is wrong now.
type Look = func(ctx context.Context) ([]residue.Item, error)

// Judgement says what to look at, and for how long.
type Judgement struct {
	// Lead opens the list of residue in a failure.
	Lead string
	Look Look
	// Within is how long the subject has to become clean. Zero means one look.
	Within config.Interval
	// Hold is how long it must then stay clean.
	Hold     time.Duration
	Tolerate []residue.Rule
}

// ErrFinal is returned by a Look, beside its items, when no later look could be
// cleaner. Judging then stops early.
var ErrFinal = errors.New("no later look could be cleaner")

// Final marks whatever a look finds as beyond repair.
func Final(look Look) Look {
	return func(ctx context.Context) ([]residue.Item, error) {
		items, err := look(ctx)
		return items, cmp.Or(err, ErrFinal)
	}
}

// JudgeItems judges evidence that is already gathered.
func (t *Trial) JudgeItems(lead string, items []residue.Item, tolerate ...residue.Rule) {
	t.Judge(context.Background(), Judgement{
		Lead: lead, Tolerate: tolerate,
		Look: func(context.Context) ([]residue.Item, error) { return items, nil },
	})
}

// Judge looks until all is clean or the time is up. It is the only step that can
// blame the subject, and ends the trial if it does.
func (t *Trial) Judge(ctx context.Context, j Judgement) {
	var (
		started   = time.Now()
		waited    time.Duration
		holding   bool
		found     []residue.Item
		tolerated []report.Tolerated
		present   map[string]residue.Item
	)
	j.Within.Poll = cmp.Or(j.Within.Poll, defaultPoll)
	err := poll.Settle(ctx, j.Within, j.Hold, func() (bool, error) {
		// A slow look may show the past, so what counts is when it began.
		waited = time.Since(started)
		items, err := j.Look(ctx)
		final := errors.Is(err, ErrFinal)
		if err != nil && !final {
			return false, err
		}
		var left []residue.Item
		left, tolerated = tolerate(items, j.Tolerate)
		present = t.noteChanges(present, left)
		if len(left) > 0 {
			if !final && !holding && waited < j.Within.Timeout {
				return false, nil
			}
			// Excused residue does not cut a hold short: other residue may yet come.
			if found = left; !t.excusesAll(left) {
				return false, poll.ErrTimeUp
			}
		}
		holding = true
		return true, nil
	})
	t.Must(poll.IgnoreTimeUp(err), "looking for residue")
	t.rule(j.Lead, waited, found, tolerated)
}

func tolerate(items []residue.Item, rules []residue.Rule) (left []residue.Item, tolerated []report.Tolerated) {
	left = residue.Untolerated(items, rules)
	// What is left keeps its order, so one pass finds the rest.
	rest := left
	for _, item := range items {
		if len(rest) > 0 && rest[0] == item {
			rest = rest[1:]
			continue
		}
		reason := "it holds a file that is tolerated"
		if i := slices.IndexFunc(rules, func(rule residue.Rule) bool { return rule.Covers(item) }); i >= 0 {
			reason = rules[i].Reason
		}
		tolerated = append(tolerated, report.Tolerated{Item: item, Reason: reason})
	}
	return left, tolerated
}

func (t *Trial) noteChanges(before map[string]residue.Item, items []residue.Item) map[string]residue.Item {
	now := map[string]residue.Item{}
	for _, item := range items {
		key := item.Key()
		now[key] = item
		if _, known := before[key]; !known {
			t.note(report.Appeared, string(item.Kind)+" "+item.Description, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if _, stays := now[key]; !stays {
			t.note(report.Went, string(before[key].Kind)+" "+before[key].Description, key)
		}
	}
	return now
}

func (t *Trial) excusesAll(items []residue.Item) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	deviations := t.applicableDeviations()
	return !slices.ContainsFunc(items, func(item residue.Item) bool { return len(excusing(deviations, item)) == 0 })
}

func excusing(deviations []config.Deviation, item residue.Item) []config.Deviation {
	return slices.DeleteFunc(slices.Clone(deviations), func(d config.Deviation) bool { return !d.Match.MatchString(item.Description) })
}

// rule applies the deviations to what is left, and gives the status.
func (t *Trial) rule(lead string, waited time.Duration, left []residue.Item, tolerated []report.Tolerated) {
	t.mutex.Lock()
	t.judged = true
	for _, entry := range tolerated {
		if len(t.result.Tolerated) == maxListed {
			break
		}
		if entry.Item = presentable(entry.Item); !slices.Contains(t.result.Tolerated, entry) {
			t.result.Tolerated = append(t.result.Tolerated, entry)
		}
	}

	deviations := t.applicableDeviations()
	var blamed, excused []report.Finding
	for _, item := range left {
		finding := report.Finding{Item: item}
		for _, deviation := range excusing(deviations, item) {
			finding.Excused = true
			if reported := Reported(deviation); !slices.Contains(t.result.Deviations, reported) {
				t.result.Deviations = append(t.result.Deviations, reported)
			}
		}
		if finding.Excused {
			excused = append(excused, finding)
		} else {
			blamed = append(blamed, finding)
		}
	}
	listed := slices.Concat(blamed, excused)[:min(len(left), maxListed)]
	for i := range listed {
		listed[i].Item = presentable(listed[i].Item)
	}
	t.result.Residue = slices.Concat(listed, t.result.Residue)
	t.mutex.Unlock()

	reason := strings.TrimSuffix(lead, ":")
	if waited >= time.Second {
		reason += fmt.Sprintf(" (watched for %s)", waited.Round(time.Second))
	}
	if len(left) > maxListed {
		reason += fmt.Sprintf(" (the first %d of %d)", maxListed, len(left))
	}
	if len(blamed) > 0 {
		t.settle(report.Failed, reason)
		panic(stop{})
	}
	if len(excused) > 0 {
		t.settle(report.Deviated, reason)
	}
}

func presentable(item residue.Item) residue.Item {
	item.ID, item.Description, item.Remedy = redact.Line(item.ID), redact.Line(item.Description), redact.Text(item.Remedy)
	item.Path, item.Address, item.Target = redact.Line(item.Path), redact.Line(item.Address), redact.Line(item.Target)
	return item
}
