package pod

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

// Evidence is what a scenario went through.
type Evidence struct {
	Story harness.Story
	// Events are the API's, of the pod and what it needs.
	Events []string
}

// Save adds it to a result.
func (e Evidence) Save(t *harness.Trial) {
	t.Retell(e.Story)
	t.Save("events.txt", []byte(strings.Join(e.Events, "\n")+"\n"))
}

func (s *scenario) note(kind report.EventKind, text string) {
	s.story = append(s.story, report.Event{Seconds: time.Since(s.began).Seconds(), Kind: kind, Text: text})
}

func (s *scenario) evidence(ctx context.Context) Evidence {
	return Evidence{Story: harness.Story{Events: s.story, Seconds: time.Since(s.began).Seconds()}, Events: s.events(ctx, "")}
}

// events words those of the scenario's objects. A verdict never depends on them.
func (s *scenario) events(ctx context.Context, selector string) (lines []string) {
	events, err := s.Trial.Framework.ClientSet.CoreV1().Events(s.namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return []string{"the events cannot be read: " + err.Error()}
	}
	slices.SortStableFunc(events.Items, func(a, b corev1.Event) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, event := range events.Items {
		if slices.ContainsFunc(s.created, func(object *unstructured.Unstructured) bool { return object.GetUID() == event.InvolvedObject.UID }) {
			lines = append(lines, fmt.Sprintf("%s %s: %s", event.InvolvedObject.Kind, event.Reason, event.Message))
		}
	}
	return lines
}

// warnings ends a message about a pod that does not do as it should.
func (s *scenario) warnings(ctx context.Context) string {
	const shown = 3
	lines := slices.Compact(s.events(ctx, "type="+corev1.EventTypeWarning))
	if len(lines) == 0 {
		return ""
	}
	return "; its last warnings: " + strings.Join(lines[max(0, len(lines)-shown):], " | ")
}
