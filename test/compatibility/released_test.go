// Package compatibility_test opens files of the first release. Those in testdata
// are frozen: if a test here fails, change the code.
package compatibility_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gstruct"
	"github.com/onsi/gomega/types"

	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/run/cli"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

func TestEveryReleasedConfigLoads(t *testing.T) {
	shipped, _ := filepath.Glob("testdata/config/*.yaml")
	examples, _ := filepath.Glob("testdata/examples/*/aftermath.yaml")
	NewWithT(t).Expect(shipped).NotTo(BeEmpty())
	NewWithT(t).Expect(examples).NotTo(BeEmpty())
	for _, path := range append(shipped, examples...) {
		if strings.Contains(path, "cluster-template") {
			continue
		}
		t.Run(path, func(t *testing.T) {
			g := NewWithT(t)
			plan, err := suite.NewPlan(suite.Settings{ConfigFile: path}, nil)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(plan.Config.Warnings()).To(BeEmpty())
		})
	}
}

func TestAReleasedReportOpensWhole(t *testing.T) {
	const path = "testdata/report.json"
	g := NewWithT(t)
	opened, err := report.Read(path)
	g.Expect(err).NotTo(HaveOccurred())
	var rewritten bytes.Buffer
	g.Expect(report.WriteJSON(&rewritten, opened)).To(Succeed())
	released, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())

	var got, want any
	g.Expect(json.Unmarshal(rewritten.Bytes(), &got)).To(Succeed())
	g.Expect(json.Unmarshal(released, &want)).To(Succeed())
	g.Expect(got).To(holdAllOf(want))
}

func TestDiffReadsAReleasedReport(t *testing.T) {
	const path = "testdata/report.json"
	g := NewWithT(t)
	released, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	worse := filepath.Join(t.TempDir(), "report.json")
	g.Expect(os.WriteFile(worse, bytes.Replace(released, []byte(`"status": "passed"`), []byte(`"status": "failed"`), 1), 0o644)).To(Succeed())

	var out bytes.Buffer
	g.Expect(cli.Main([]string{"diff", path, path}, &out, &out)).To(BeZero())
	g.Expect(out.String()).To(HaveSuffix("0 worse, 0 no longer judged, 6 unchanged\n"))
	g.Expect(cli.Main([]string{"diff", path, worse}, &out, &out)).To(Equal(1))
	g.Expect(cli.Main([]string{"diff", worse, path}, &out, &out)).To(BeZero())
}

// holdAllOf matches decoded JSON that differs from want only by added keys.
func holdAllOf(want any) types.GomegaMatcher {
	switch want := want.(type) {
	case map[string]any:
		keys := gstruct.Keys{}
		for key, value := range want {
			keys[key] = holdAllOf(value)
		}
		return gstruct.MatchKeys(gstruct.IgnoreExtras, keys)
	case []any:
		var elements []any
		for _, value := range want {
			elements = append(elements, holdAllOf(value))
		}
		return HaveExactElements(elements...)
	case nil:
		return BeNil()
	default:
		return Equal(want)
	}
}
