package windows

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// pod is the one in the samples, which are made up: no Windows node wrote them.
var pod = Pod{
	UID:        "0a1b2c3d-1111-2222-3333-444455556666",
	Containers: []string{strings.Repeat("c0", 32)}, Running: strings.Repeat("c0", 32),
	Addresses: []string{"192.0.2.7"}, Data: []string{`C:\Windows\Temp\space\host-outer\name`},
}

func sampleOutput(t testing.TB, name string) []byte {
	output, err := os.ReadFile("testdata/made-up-" + name + ".txt")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return output
}

func sample(t *testing.T, name string) Report {
	report, err := Parse(sampleOutput(t, name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return report
}

func TestRemains(t *testing.T) {
	g := NewWithT(t)
	before := sample(t, "running")
	g.Expect(pod.Remains(before, sample(t, "clean"))).To(BeEmpty())
	g.Expect(pod.Remains(before, before)).To(ContainElements(HaveField("Kind", residue.Container), HaveField("Kind", residue.Lease)))
	g.Expect(pod.Remains(before, sample(t, "handles-leaked"))).To(ConsistOf(
		HaveField("Description", HaveSuffix(`configmap\config, held open by kubelet.exe (pid 2412)`)),
		HaveField("Description", HaveSuffix(`\key1, held open by kubelet.exe (pid 2412)`)),
		HaveField("Description", `C:\var\lib\kubelet\pods\`+pod.UID+" (pod folder)"),
	))

	after := sample(t, "clean")
	after.Files, after.Entries = nil, []Entry{{Path: `C:\x`, Error: "Access is denied"}}
	g.Expect(pod.Remains(before, after)).To(ConsistOf(
		HaveField("Description", ContainSubstring("its handles are unknown")),
		HaveField("Description", HaveSuffix("was deleted or changed")),
	))
}

func TestPremise(t *testing.T) {
	g := NewWithT(t)
	g.Expect(pod.Premise(sample(t, "running"))).To(Succeed())
	for want, hide := range map[string]func(*Report){
		"has no folder":         func(r *Report) { r.Pods = r.Pods[1:] },
		"could not ask":         func(r *Report) { r.Entries[1].Error, r.Entries[2].Error = "denied", "denied" },
		"hcsdiag does not list": func(r *Report) { r.ComputeSystems = r.ComputeSystems[3:] },
		"has 0 of":              func(r *Report) { r.Files = nil },
	} {
		report := sample(t, "running")
		hide(&report)
		g.Expect(pod.Premise(report)).To(MatchError(ContainSubstring(want)))
	}
}

func TestAPartOfAReportIsNeverACleanNode(t *testing.T) {
	output := bytes.TrimSpace(sampleOutput(t, "clean"))
	for end := range len(output) {
		NewWithT(t).Expect(Parse(output[:end])).Error().To(HaveOccurred())
	}
	for _, part := range []string{"podsDir", "pods", "entries", "computeSystems", "endpoints", "files"} {
		without := bytes.Replace(output, []byte(`"`+part+`"`), []byte(`"other"`), 1)
		NewWithT(t).Expect(Parse(without)).Error().To(MatchError("the report is incomplete"), part)
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"running", "handles-leaked", "clean"} {
		f.Add(sampleOutput(f, name))
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		report, err := Parse(output)
		if err != nil {
			return
		}
		g := NewWithT(t)
		encoded, err := json.Marshal(report)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(Parse(append([]byte("aftermath-report "), encoded...))).To(Equal(report))
		if pod.Premise(report) == nil {
			g.Expect(pod.Remains(report, report)).NotTo(BeEmpty(), "a running pod reads as gone")
		}
	})
}
