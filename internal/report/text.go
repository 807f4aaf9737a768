package report

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
)

// shownResidue is how much residue a message lists; report.json has more.
const shownResidue = 20

// Title names a case, as its spec's name begins.
func Title(id catalogue.ID, subject, name string) string {
	if name == "" {
		return fmt.Sprintf("%s [%s]", id, subject)
	}
	return fmt.Sprintf("%s [%s, %s]", id, subject, name)
}

// Title names the result, with the subject's version.
func (r Result) Title() string { return Title(r.Requirement, r.FullSubject(), r.Case) }

// FullSubject is the subject with its version.
func (r Result) FullSubject() string { return strings.TrimSpace(r.Subject + " " + r.SubjectVersion) }

func (r Result) subjectLabel() string {
	if r.BuiltIn {
		return r.FullSubject() + " (built in)"
	}
	return r.FullSubject()
}

// Describe words a result so that a bug can be filed from it.
func Describe(result Result, artifacts string) string {
	var out strings.Builder
	out.WriteString(result.Title() + "\n")
	switch result.Status {
	case Failed, Deviated:
		requirement, _ := catalogue.Find(result.Requirement)
		// A later error, such as one in cleaning up, must not come between the lead and its list.
		lead, later, hasLater := strings.Cut(result.Reason, "\nAlso: ")
		fmt.Fprintf(&out, "%s\n%s:\n\n%s", requirement.Promise, Capitalised(lead), listResidue(result.Residue))
		if hasLater {
			fmt.Fprintf(&out, "\nAlso: %s\n", later)
		}
	case Error:
		fmt.Fprintf(&out, "The suite could not judge this; the subject is not blamed.\n%s\n", Capitalised(result.Reason))
	default:
		return out.String() + result.Reason
	}

	out.WriteString("\n")
	if howMany := result.Point.HowMany(); howMany != "" {
		out.WriteString(howMany + "\n")
	}
	for _, deviation := range result.Deviations {
		fmt.Fprintf(&out, "Deviation: %s\n", strings.TrimSpace(deviation.Reason+" "+deviation.Link))
	}
	if len(result.Evidence) > 0 {
		fmt.Fprintf(&out, "Evidence:  %s%c\n", filepath.Join(artifacts, path.Dir(result.Evidence[0])), filepath.Separator)
	}
	if result.Rerun != "" {
		fmt.Fprintf(&out, "Rerun:     %s\n", result.Rerun)
	}
	return strings.TrimSpace(out.String())
}

func listResidue(findings []Finding) string {
	var out strings.Builder
	for _, finding := range findings[:min(len(findings), shownResidue)] {
		fmt.Fprintf(&out, "  %-9s %s", finding.Kind, finding.Description)
		if finding.Excused {
			out.WriteString("  (excused)")
		}
		if finding.Remedy != "" {
			fmt.Fprintf(&out, "\n  %-9s to clear it: %s", "", finding.Remedy)
		}
		out.WriteString("\n")
	}
	if more := len(findings) - shownResidue; more > 0 {
		fmt.Fprintf(&out, "  and %d more in report.json\n", more)
	}
	return out.String()
}

// Capitalised capitalises a plain first word, and leaves a name or a key as it is.
func Capitalised(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if first == "" || strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") != "" {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// origins tells the user's builds from the suite's own Kubernetes programs that the run used too.
func (r *Report) origins() string {
	if r.Binaries == "" {
		return ""
	}
	var supplied, pinned []string
	for _, program := range r.Programs {
		if filepath.Dir(program.Origin) == filepath.Clean(r.Binaries) {
			supplied = AddOnce(supplied, program.Name+" "+program.Version)
		} else if program.SHA256 != "" && (strings.HasPrefix(program.Name, "kube") || program.Name == "etcd" || program.Name == "containerd") {
			pinned = AddOnce(pinned, program.Name)
		}
	}
	return fmt.Sprintf("; from %s: %s; the suite's own: %s", r.Binaries, cmp.Or(strings.Join(supplied, ", "), "nothing"), cmp.Or(strings.Join(pinned, ", "), "nothing"))
}

// Summary closes a run: what went wrong, the counts and the verdict.
func (r *Report) Summary(artifacts string) string {
	var out strings.Builder
	results := Grouped(r.Results)
	for _, result := range results {
		if result.Status == Failed || result.Status == Error {
			fmt.Fprintf(&out, "\n%s %s\n", strings.ToUpper(string(result.Status)), Describe(result, artifacts))
		}
	}
	out.WriteString("\n")
	for _, line := range r.coverage() {
		fmt.Fprintf(&out, "Tried      %s\n", line)
	}
	for _, result := range results {
		switch result.Status {
		case Skipped:
			fmt.Fprintf(&out, "Skipped    %s: %s\n", result.Title(), result.Reason)
		case Deviated:
			fmt.Fprintf(&out, "Deviation  %s: %s\n", result.Title(), result.Deviations[0].Reason)
		}
	}
	for _, stale := range r.StaleDeviations {
		fmt.Fprintf(&out, "Stale      the deviation %q of %s no longer occurs\n", stale.Match, stale.Requirement)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(&out, "Warning    %s\n", warning)
	}
	for _, spec := range r.OtherSpecs {
		fmt.Fprintf(&out, "Your spec  %s: %s\n", spec.Name, spec.Status)
	}

	if r.Count(Passed, Failed, Deviated) > 0 {
		out.WriteString("\n")
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		for _, family := range r.Families {
			judged := "nothing judged"
			if len(family.Subjects) > 0 {
				judged = strings.Join(family.Subjects, ", ") + " on " + strings.Join(family.OperatingSystems, " and ")
			}
			_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", family.Name, family.Verdict, judged)
		}
		_ = table.Flush()
	} else if len(r.Problems) == 0 && r.NothingJudged() {
		out.WriteString("\nNothing was judged, so the run fails: a skip is not a pass.\n")
	}
	for _, problem := range r.Problems {
		fmt.Fprintf(&out, "\nError: %s\n", problem)
	}
	if len(r.Unmet) > 0 {
		fmt.Fprintf(&out, "\nRequired, and not passed: %s\n", strings.Join(r.Unmet, ", "))
	}
	fmt.Fprintf(&out, "\n%d passed, %d failed, %d skipped\n", r.Count(Passed), r.Count(Failed), r.Count(Skipped))
	fmt.Fprintf(&out, "%d known deviations, %d errors, %d not run\n", r.Count(Deviated), r.Count(Error), r.Count(NotRun))
	fmt.Fprintf(&out, "Verdict: %s (%s, %.0f s%s). Report: %s\n", r.Verdict, r.Provider, r.Seconds, r.origins(), filepath.Join(artifacts, HTMLFile))
	return out.String()
}
