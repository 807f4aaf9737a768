package suite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/specs"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
	"github.com/aftermath-e2e/aftermath/internal/pattern"
	"github.com/aftermath-e2e/aftermath/internal/redact"
)

var (
	mentionsSlow = regexp.MustCompile(`(?i)\bslow\b`)
	// labelTerm finds what stands between a label filter's operators.
	labelTerm = regexp.MustCompile(`/[^/]*/|[^&|!,()/\s](?:\{[^}]*\}|[^&|!,()/])*`)
)

// labelFilter leaves the Slow specs out unless they are asked for by that name.
func labelFilter(suiteConfig types.SuiteConfig) string {
	filter := suiteConfig.LabelFilter
	switch {
	case mentionsSlow.MatchString(filter) || slices.ContainsFunc(suiteConfig.FocusStrings, mentionsSlow.MatchString):
		return filter
	case strings.TrimSpace(filter) == "":
		return "!Slow"
	default:
		return fmt.Sprintf("(%s) && !Slow", filter)
	}
}

func casesOf(cfg *config.Config) []harness.Case {
	listed := &harness.Suite{Config: cfg, ListOnly: true}
	specs.Declare(listed)
	return listed.Cases()
}

// noteSelection needs the first preview: after one, Ginkgo has forgotten every
// spec that is outside a container. The e2e framework always takes one.
func (r *run) noteSelection(preview ginkgo.Report, asked types.SuiteConfig) error {
	var selected, known []string
	var labels [][]string
	for _, spec := range preview.SpecReports.WithLeafNodeType(types.NodeTypeIt) {
		if len(spec.ContainerHierarchyTexts) == 0 {
			return fmt.Errorf("%s: the spec %q would never run; put it in a Describe", spec.LeafNodeLocation, spec.LeafNodeText)
		}
		name := description + " " + spec.FullText() // as Ginkgo matches it
		known, labels = append(known, name), append(labels, spec.Labels())
		if spec.State == types.SpecStatePassed {
			selected = append(selected, name)
			c, ours := r.caseOf(spec)
			if ours {
				r.selected = append(r.selected, c)
			}
			r.needsCluster = r.needsCluster || !ours || c.NeedsCluster()
		}
	}
	r.options.Audit = len(r.selected) == len(selected) && !slices.ContainsFunc(r.selected, func(c harness.Case) bool {
		requirement, _ := catalogue.Find(c.ID)
		return !requirement.ReadOnly
	})
	// One selection may serve several configs, so what the default one has is no misspelling.
	var ids []string
	for _, c := range casesOf(config.Default()) {
		known, labels = append(known, description+" "+c.Title()+" ["+strings.Join(c.Labels(), "] [")+"]"), append(labels, c.Labels())
		ids = append(ids, regexp.QuoteMeta(string(c.ID)))
	}
	namesID := regexp.MustCompile(`(?:` + strings.Join(ids, "|") + `)(?:[^\w-]|$)`)

	var misspelt []string
	note := func(kind, part string, isMistake bool) {
		if isMistake {
			misspelt = append(misspelt, fmt.Sprintf("%s `%s`", kind, part))
		} else {
			r.warn(fmt.Sprintf("the %s `%s` matches no spec of this run", kind, part))
		}
	}
	for _, part := range pattern.IdleAlternatives(strings.Join(asked.FocusStrings, "|"), selected) {
		plain := strings.NewReplacer(`\`, "", "(?:", "", "(", "", ")", "").Replace(part)
		note("focus", part, !pattern.MatchesAny(part, known) && !namesID.MatchString(plain))
	}
	for _, part := range pattern.IdleAlternatives(strings.Join(asked.SkipStrings, "|"), known) {
		note("skip", part, false)
	}
	filter := asked.LabelFilter
	for _, at := range labelTerm.FindAllStringIndex(filter, -1) {
		if term := strings.TrimSpace(filter[at[0]:at[1]]); !acceptsAny(term, labels) {
			// It is a mistake if specs would be gained by it, and harmless in "!Flaky".
			note("label", term, acceptsAny(fmt.Sprintf("(%s!%s) && !(%s)", filter[:at[0]], filter[at[0]:], filter), labels))
		}
	}
	if len(selected) == 0 {
		misspelt = append(misspelt, "the focus, skip and label filter together")
	}
	if len(misspelt) > 0 {
		r.misspelt = fmt.Errorf(`these match no spec: %s; "aftermath list" shows the IDs`, strings.Join(misspelt, ", "))
	}
	return nil
}

func (r *run) warn(warning string) {
	r.report.Warnings = append(r.report.Warnings, redact.Line(warning))
}

func acceptsAny(filter string, labels [][]string) bool {
	accepts, err := types.ParseLabelFilter(filter)
	return err == nil && slices.ContainsFunc(labels, accepts)
}
