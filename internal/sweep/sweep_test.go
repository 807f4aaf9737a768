package sweep

import (
	"flag"
	"fmt"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

func TestOnlyTheGeneratedPartOfANameIsMasked(t *testing.T) {
	names := LearnNames(
		[]string{"/app/key", "/app/key.Ab3", "/tmp/tmpk2_x", "/pki/c-2026-12-29-01.pem", "/pods/0b8a1c52-3f1e-4c7a-9d11-5a2b7c9e0f13/etc"},
		[]string{"/app/key", "/app/key.zZ9", "/tmp/tmp7qq0", "/pki/c-2026-12-29-02.pem", "/pods/77aa1c52-3f1e-4c7a-8e00-000b7c9e0f99/etc"},
	)
	for name, want := range map[string]string{
		"/app/key": "/app/key", "/app/key.q1Q": "/app/key.*", "/app/other": "/app/other", "/app/key.q1Q/x": "/app/key.q1Q/x",
		"/tmp/tmpabcd": "/tmp/tmp*", "/tmp/lock": "/tmp/lock", "/pki/c-2027-01-01-00.pem": "/pki/c-*.pem",
		"/pods/12345678-1234-4234-8234-123456789012/etc": "/pods/*/etc",
	} {
		g := NewWithT(t)
		g.Expect(names.Mask(name)).To(Equal(want))
		g.Expect(regexp.MustCompile(names.Pattern(name)).MatchString(name)).To(BeTrue(), name)
	}
}

func file(name string, lines ...string) Fact {
	fact := Fact{Name: name, Item: residue.Item{Kind: residue.File, Description: name}, Fields: []Field{{Name: "lines", Value: fmt.Sprint(len(lines))}}}
	for i, line := range lines {
		fact.Fields = append(fact.Fields, Field{Name: fmt.Sprint("line ", i+1), Value: line, Hidden: true, Within: "lines"})
	}
	return fact
}

func files(facts ...Fact) State { return State{Kinds: []residue.Kind{residue.File}, Facts: facts} }

func TestAsLittleIsMaskedAsTheRunsShow(t *testing.T) {
	run := func(token, temporary string) Run {
		return Run{Looks: []State{files(file("/conf", "port", token))}, Temporary: []string{"/conf." + temporary}}
	}
	g, e := NewWithT(t), Learn(run("one", "a1"), run("two", "b2"))
	g.Expect(e.Masked()).To(ConsistOf("file /conf: line 2"))
	for want, state := range map[string]State{
		`line 1 differs from the undisturbed run's$`: files(file("/conf", "secret", "three")),
		`lines: 3 here, 2 after`:                     files(file("/conf", "port", "three", "port")),
		`/conf is missing`:                           files(),
		`/extra: 1 here, 0 after`:                    files(file("/conf", "port", "x"), file("/extra")),
	} {
		differences, _ := e.Differences(state)
		g.Expect(differences).To(ConsistOf(HaveField("Description", MatchRegexp(want))))
	}
	differences, stranded := e.Differences(files(file("/conf", "port", "three"), file("/conf.c3")))
	g.Expect(differences).To(BeEmpty())
	g.Expect(stranded).To(HaveLen(1))
}

func TestAFileThatWasThereBeforeIsNotCalledMissing(t *testing.T) {
	edited := file("/conf", "port")
	edited.Item.Change = residue.Changed
	differences, _ := Learn(Run{Looks: []State{files(edited)}}).Differences(files())
	NewWithT(t).Expect(differences).To(ConsistOf(HaveField("Description", "/conf lacks the change that the undisturbed run made")))
}

func TestARunIsNeverBlamedForItsOwnState(t *testing.T) {
	NewWithT(t).Expect(flag.Set("rapid.seed", "1")).To(Succeed())
	state := rapid.Custom(func(t *rapid.T) State {
		var facts []Fact
		for _, name := range rapid.SliceOfDistinct(rapid.StringMatching(`(/[ab1.-]{1,3}){1,3}`), rapid.ID).Draw(t, "names") {
			facts = append(facts, file(name, rapid.SliceOfN(rapid.StringMatching(`[xy]`), 0, 3).Draw(t, "lines")...))
		}
		return files(facts...)
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := state.Draw(t, "a"), state.Draw(t, "b")
		e := Learn(Run{Looks: []State{a}}, Run{Looks: []State{b}})
		for _, own := range []State{a, b} {
			if differences, _ := e.Differences(own); len(differences) > 0 {
				t.Fatal(differences)
			}
		}
	})
}

func TestTheMostDifferentPointsAreChosenFirst(t *testing.T) {
	var all []Point
	for i := range 1000 {
		all = append(all, Point{Point: report.Point{Step: fmt.Sprint(i)}, Traits: []string{"unpack"}})
	}
	all[333].Traits, all[999].Traits = []string{"rename"}, []string{"mount"}
	NewWithT(t).Expect(Choose(all, 4)).To(HaveExactElements(all[0], all[333], all[512], all[999]))
}

func TestAHexadecimalCounterIsMaskedAlikeWithAndWithoutLetters(t *testing.T) {
	const folder = "/snap/0000000000000002-0000000000000"
	for _, seen := range [][2]string{{"191", "193"}, {"191", "19a"}, {"18c", "19a"}} {
		names := LearnNames([]string{folder + seen[0] + ".snap"}, []string{folder + seen[1] + ".snap"})
		for _, next := range []string{"200", "1ff"} {
			if got := names.Mask(folder + next + ".snap"); got != "/snap/0000000000000002-*.snap" {
				t.Errorf("after %v, %s gives %s", seen, next, got)
			}
		}
	}
}
