// Package dangling finds the API objects that wait for, or refer to, something
// that is gone. It sends the API nothing but discovery and list requests.
//
// A census of every type gives the suspects. Its lists are of different moments,
// so each suspect is then watched, and reported only if every look shows its flaw.
package dangling

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

// Audit looks through a cluster's API. It ends within Limit plus Watch.
type Audit struct {
	Config *rest.Config
	// RunID marks the run's own namespaces, whose removal is the provider's to judge.
	RunID string

	// Watch is how long a flaw must last.
	Watch config.Interval
	// Limit is how long all the lists may take.
	Limit time.Duration
	// Answer is how long one request may take, with its retries.
	Answer time.Duration
}

// Result is what an audit found, and what it could and could not see.
type Result struct {
	Findings []residue.Item `json:"findings"`
	// Unconfirmed has the suspects whose last look failed.
	Unconfirmed []string `json:"unconfirmed"`
	// Tolerated has what looks like a finding and is none, with the reason.
	Tolerated []string `json:"tolerated"`
	// Listed counts the objects of each type that was listed to its end.
	Listed map[string]int `json:"listed"`

	// Forbidden names the types that the account may not list.
	Forbidden []string `json:"forbidden"`
	// Unserved names the types and groups whose server is gone, as a finding says.
	Unserved []string `json:"unserved"`
	// Unseen has "TYPE: WHY" for all else that could not be listed or confirmed.
	Unseen []string `json:"unseen"`
}

// Run audits the cluster. It fails only if it cannot begin, or is cancelled.
func (a Audit) Run(ctx context.Context) (Result, error) {
	// Each stage has its own deadline, so that a slow one leaves time to confirm what it found.
	started := time.Now()
	firstPass, cancel := context.WithDeadline(ctx, started.Add(a.Limit/2))
	defer cancel()
	secondPass, cancel := context.WithDeadline(ctx, started.Add(a.Limit*3/4))
	defer cancel()
	watching, cancel := context.WithDeadline(ctx, started.Add(a.Limit+a.Watch.Timeout))
	defer cancel()

	api, err := newReader(a.Config, a.Answer)
	if err != nil {
		return Result{}, err
	}
	served, err := kube.Discover(firstPass, api.discovery)
	if err != nil {
		return Result{}, err
	}
	c := newCensus(api, served, a.RunID)
	c.count(firstPass)
	suspects := c.suspects(secondPass)
	c.forgetRemovedTypes(secondPass)

	w := newWatch(api, served, suspects)
	w.run(watching, a.Watch)
	return conclude(c, w), context.Cause(ctx)
}

func timeUp(err error) error {
	return fmt.Errorf("the time was up; lengthen orphans/wait-audit: %w", err)
}

func conclude(c *census, w *watch) Result {
	result := Result{Listed: c.listed, Tolerated: slices.Sorted(slices.Values(slices.Concat(c.tolerated, w.tolerated)))}
	gaps, unserved := maps.Clone(c.gaps), map[string]bool{}
	slices.SortFunc(w.suspects, func(a, b *suspect) int { return cmp.Compare(a.title(), b.title()) })
	for _, s := range w.suspects {
		if s.doubt != nil {
			unconfirmed := fmt.Sprintf("%s %s", s.title(), s.links[0].flaw())
			result.Unconfirmed = append(result.Unconfirmed, unconfirmed)
			gaps[s.doubt.name] = cmp.Or(gaps[s.doubt.name], fmt.Errorf("confirming that %s: %w", unconfirmed, s.doubt.err))
			continue
		}
		// The last place in a list comes first, so that no remedy moves what the next one names.
		for _, l := range slices.Backward(s.links) {
			result.Findings = append(result.Findings, s.finding(l))
			// An APIService or CRD has the name of what it serves.
			unserved[s.name] = unserved[s.name] || l.role == apiServer || l.role == converter
		}
	}
	for _, name := range slices.Sorted(maps.Keys(gaps)) {
		switch err := gaps[name]; {
		case apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err):
			result.Forbidden = append(result.Forbidden, name)
		case unserved[name]:
			result.Unserved = append(result.Unserved, name)
		default:
			result.Unseen = append(result.Unseen, fmt.Sprintf("%s: %v", name, err))
		}
	}
	return result
}

// Coverage says what the audit saw, and what it did not.
func (r Result) Coverage() string {
	objects := 0
	for _, count := range r.Listed {
		objects += count
	}
	text := fmt.Sprintf("listed %d objects of %d types", objects, len(r.Listed))
	if len(r.Forbidden) > 0 {
		text += "; the account may not list " + some(r.Forbidden, ", ")
	}
	if len(r.Unserved) > 0 {
		text += "; nothing serves " + some(r.Unserved, ", ")
	}
	if len(r.Unseen) > 0 {
		text += "; these could not be read, and do not count as clean:\n" + some(r.Unseen, "\n")
	}
	return text
}

func some(entries []string, separator string) string {
	const shown = 20
	if len(entries) > shown {
		entries = append(entries[:shown:shown], fmt.Sprintf("and %d more in the evidence", len(entries)-shown))
	}
	return strings.Join(entries, separator)
}
