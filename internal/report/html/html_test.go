package html

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	markup "golang.org/x/net/html"

	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

func render(t testing.TB, r *report.Report) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func elements(t testing.TB, page string) []*markup.Node {
	t.Helper()
	document, err := markup.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var all []*markup.Node
	for node := range document.Descendants() {
		if node.Type == markup.ElementNode {
			all = append(all, node)
		}
	}
	return all
}

func attributes(t testing.TB, page, key string) []string {
	var values []string
	for _, element := range elements(t, page) {
		for _, attribute := range element.Attr {
			if attribute.Key == key {
				values = append(values, attribute.Val)
			}
		}
	}
	return values
}

func TestTheSummarySaysWhatTheVerdictLeavesOut(t *testing.T) {
	g := NewWithT(t)
	g.Expect(summarise(run())).To(Equal([]string{"Every core requirement ran and passed."}))
	g.Expect(summarise(run(result("leak.parent-killed", "mine", "", report.Failed)))).To(Equal([]string{
		"Every core requirement ran and passed.", "1 extended requirement did not hold, which does not lower the verdict.",
	}))
	g.Expect(summarise(run(result("orphans.none", "mine", "", report.Skipped)))).To(ConsistOf(ContainSubstring("does not show")))
	g.Expect(summarise(failingRun())).To(ContainElements("2 core requirements did not hold.", "The suite could not judge 1 case."))
}

func TestARunThatNeverStartedStillHasAPage(t *testing.T) {
	r := &report.Report{Problems: []string{"no cluster"}}
	r.Conclude(nil, nil, nil)
	NewWithT(t).Expect(render(t, r)).To(And(ContainSubstring("Nothing was judged"), ContainSubstring("no cluster")))
}

func TestAFailureHasAllThatABugReportNeeds(t *testing.T) {
	_, failures, _ := strings.Cut(render(t, failingRun()), `id="failures"`)
	failure, _, _ := strings.Cut(failures, "</details>")
	requirement, _ := catalogue.Find("leak.failed-start")
	for _, want := range []string{
		" open>", markup.EscapeString(requirement.Promise), "scratch-2 still has", "etcd (pid 74) --data-dir", "kill 74",
		`href="./leak.failed-start/mine/launcher%20%231.log"`, "make e2e GINKGO_FOCUS=", "went at 6.5 s", "stayed",
	} {
		NewWithT(t).Expect(failure).To(ContainSubstring(want))
	}
}

func TestChangesSinceABaselineLinkToTheirResults(t *testing.T) {
	g, r := NewWithT(t), failingRun()
	g.Expect(render(t, r)).NotTo(ContainSubstring("baseline:"))
	r.Baseline = report.Compare("old.json", run(result("leak.clean-stop", "dropped", "", report.Passed)), r)
	page := render(t, r)
	_, section, _ := strings.Cut(page, `id="changes"`)
	section, _, _ = strings.Cut(section, "</section>")
	g.Expect(page).To(ContainSubstring("3 worse, 1 no longer judged"))
	g.Expect(section).To(And(ContainSubstring("old.json"), ContainSubstring("new process"), MatchRegexp(`(?s)No longer judged.*dropped.*passed.*absent`)))
	_, target, _ := strings.Cut(page, `id="`+attributes(t, section, "href")[0][1:]+`"`)
	g.Expect(target).To(MatchRegexp(`^[^/]*failed</span>[^/]*leak.failed-start</code> <span>mine, no-default-route`))

	r.Baseline = report.Compare("old.json", r, r)
	g.Expect(render(t, r)).To(ContainSubstring("No result has changed"))
}

func TestEveryResultIsLinkedAndEveryLinkLands(t *testing.T) {
	g := NewWithT(t)
	r := failingRun()
	page := render(t, r)
	ids, targets := attributes(t, page, "id"), map[string]bool{}
	for _, link := range attributes(t, page, "href") {
		if id, inPage := strings.CutPrefix(link, "#"); inPage {
			g.Expect(ids).To(ContainElement(id))
			if strings.HasPrefix(id, "result-") {
				targets[id] = true
			}
		}
	}
	g.Expect(targets).To(HaveLen(len(r.Results)))
	g.Expect(attributes(t, page, "src")).To(BeEmpty())
}

func TestTheGridShowsTheGravestResultOfEachPoint(t *testing.T) {
	g := NewWithT(t)
	all := newPage(failingRun()).Grids
	g.Expect(all).To(HaveLen(1))
	g.Expect(all[0].Faults).To(Equal([]string{"child", "kill", "term"}))
	var rows []string
	for _, stage := range all[0].Stages {
		row := stage.Name
		for _, point := range stage.Points {
			row += "|" + point.Text
		}
		rows = append(rows, strings.ReplaceAll(row, "1 requirement passed", "ok"))
	}
	g.Expect(rows).To(Equal([]string{"signer|ok|ok|ok", "etcd|ok|failed: quiet-retry|ok", "apiserver||ok|ok"}))
}

func TestResidueLastsFromItsAppearanceToItsEnd(t *testing.T) {
	NewWithT(t).Expect(spans(report.Result{Seconds: 10, Timeline: []report.Event{
		{Seconds: 0, Kind: report.Step},
		{Seconds: 1, Kind: report.Appeared, Item: "a"},
		{Seconds: 2, Kind: report.Went, Item: "a"},
		{Seconds: 4, Kind: report.Fault},
		{Seconds: 5, Kind: report.Appeared, Item: "a"},
		{Seconds: 6, Kind: report.Went, Item: "never seen"},
	}})).To(Equal([]span{
		{Kind: report.Step, End: 4, Width: 40},
		{Kind: report.Appeared, Start: 1, End: 2, Left: 10, Width: 10},
		{Kind: report.Fault, Start: 4, End: 10, Left: 40, Width: 60},
		{Kind: report.Appeared, Start: 5, End: 10, Left: 50, Width: 50, Stayed: true},
	}))
}

func FuzzTextStaysText(f *testing.F) {
	shape := func(t testing.TB, page string) (tags []string) {
		for _, element := range elements(t, page) {
			tag := element.Data
			for _, attribute := range element.Attr {
				tag += " " + attribute.Key
			}
			tags = append(tags, tag)
		}
		return tags
	}
	plain := shape(f, render(f, hostileRun("plain")))
	for _, seed := range []string{hostileText, "//example.com/", "<!--", "\r\x7f\u0085", "<\r/script>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || isWebLink(text) {
			t.Skip("these rightly change the page's shape")
		}
		g := NewWithT(t)
		page := render(t, hostileRun(text))
		g.Expect(shape(t, page)).To(Equal(plain))
		g.Expect(utf8.ValidString(page)).To(BeTrue())
		g.Expect(strings.ContainsAny(page, "\x00\x1b\x7f\r\u202e")).To(BeFalse())
		g.Expect(attributes(t, page, "href")).To(HaveEach(MatchRegexp(`^(#|\./|data:,$)`)))
	})
}

func BenchmarkWrite(b *testing.B) {
	r := failingRun()
	for b.Loop() {
		if err := Write(io.Discard, r); err != nil {
			b.Fatal(err)
		}
	}
}
