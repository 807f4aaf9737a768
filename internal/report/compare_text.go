package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/redact"
)

// Label words a direction.
func (d Direction) Label() string { return strings.ReplaceAll(string(d), "-", " ") }

// Title names the result that changed.
func (c Change) Title() string { return Title(c.Requirement, c.Subject, c.Case) }

// Headline counts the changes in each direction.
func (c *Comparison) Headline() string {
	counts := map[Direction]int{}
	for _, change := range c.Changes {
		counts[change.Direction]++
	}
	var parts []string
	for _, direction := range directions {
		if direction.IsRegression() || counts[direction] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[direction], direction.Label()))
		}
	}
	return strings.Join(append(parts, fmt.Sprintf("%d unchanged", c.Unchanged)), ", ")
}

// Summary lists the changes of the run that was compared. Its text may come from any file, so it is made safe to show.
func (c *Comparison) Summary(run *Report) string {
	const absent = "absent"
	var out strings.Builder
	for _, change := range c.Changes {
		label := Capitalised(change.Direction.Label())
		if change.Direction.IsRegression() {
			label = strings.ToUpper(label)
		}
		fmt.Fprintf(&out, "%-16s  %s: %s -> %s", label, change.Title(), cmp.Or(change.Before, absent), cmp.Or(change.After, absent))
		if reason, _, _ := strings.Cut(change.Reason, "\n"); reason != "" && !(Result{Status: change.After}).judged() {
			fmt.Fprintf(&out, " (%s)", reason)
		}
		if len(change.Findings) > 0 {
			out.WriteString(", with these new findings:")
		}
		out.WriteString("\n" + listResidue(change.Findings))
		if change.Direction == Worse && change.Result != nil && run.Results[*change.Result].Rerun != "" {
			fmt.Fprintf(&out, "  Rerun:    %s\n", run.Results[*change.Result].Rerun)
		}
	}
	if len(c.Changes) > 0 {
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "Since %s: %s\n", c.File, c.Headline())
	return redact.Text(out.String())
}
