package harness

import (
	"math"
	"slices"

	"github.com/aftermath-e2e/aftermath/internal/redact"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// maxEvents keeps a subject that churns from growing a report without bound.
const maxEvents = 500

// Story is the timeline of a scenario, counted from the scenario's own start.
type Story struct {
	Events  []report.Event
	Seconds float64
}

// Retell puts a scenario that ran earlier on the timeline, as if it ran now.
func (t *Trial) Retell(story Story) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, event := range story.Events[:min(len(story.Events), maxEvents-len(t.result.Timeline))] {
		event.Seconds = math.Round((event.Seconds+t.retold+t.seconds())*1000) / 1000
		event.Text, event.Item = redact.Line(event.Text), redact.Line(event.Item)
		t.result.Timeline = append(t.result.Timeline, event)
	}
	t.retold += story.Seconds
}

func (t *Trial) note(kind report.EventKind, text, item string) {
	t.Retell(Story{Events: []report.Event{{Kind: kind, Text: text, Item: item}}})
}

// storyOf returns what a scenario adds to the timeline.
func (t *Trial) storyOf(scenario func()) Story {
	t.mutex.Lock()
	earlier, start := len(t.result.Timeline), t.retold+t.seconds()
	t.mutex.Unlock()
	scenario()

	t.mutex.Lock()
	defer t.mutex.Unlock()
	story := Story{Events: slices.Clone(t.result.Timeline[earlier:]), Seconds: t.retold + t.seconds() - start}
	for i := range story.Events {
		story.Events[i].Seconds -= start
	}
	return story
}
