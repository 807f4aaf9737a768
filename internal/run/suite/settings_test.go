package suite

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/catalogue"
	"github.com/aftermath-e2e/aftermath/internal/harness"
)

func TestSlowSpecsRunOnlyWhenNamed(t *testing.T) {
	for given, want := range map[string]string{
		"":                      "!Slow",
		"core || read-only":     "(core || read-only) && !Slow",
		"Slow":                  "Slow",
		"bootstrap-retry&&slow": "bootstrap-retry&&slow",
	} {
		NewWithT(t).Expect(labelFilter(types.SuiteConfig{LabelFilter: given})).To(Equal(want))
	}
}

func TestUseExistingClusterNeverOverrulesTheConfig(t *testing.T) {
	g := NewWithT(t)
	g.Expect(NewPlan(Settings{UseExisting: true}, nil)).To(And(
		HaveField("Config.Provider", config.ProviderExisting), HaveField("Config.Rotation.Reaper", config.ReaperNone)))
	_, err := NewPlan(Settings{UseExisting: true}, &config.Config{Provider: config.ProviderKind})
	g.Expect(err).To(MatchError(ContainSubstring("drop one of the two")))
}

func TestARerunCommandKeepsTextAsText(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell to read the command")
	}
	const hostile = `it's $(echo x) "a" \[` + "\x1b[31m\u009b\u202e%s\r\n"
	command := Settings{Installed: true}.rerunCommand(harness.Rerun{Focus: hostile})
	NewWithT(t).Expect(command).To(MatchRegexp(`^[ -~\n]+$`))
	output, err := exec.Command("sh", "-c", `aftermath() { printf %s "$3"; }; `+command).Output()
	NewWithT(t).Expect(string(output), err).To(Equal(hostile))
}

func TestOpeningARunRemovesDeadRunsOnly(t *testing.T) {
	g := NewWithT(t)
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, t.TempDir())
	}
	live, err := ProviderOptions(Settings{}, nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	next := live
	closeLive, err := OpenRun(&live)
	g.Expect(err).NotTo(HaveOccurred())
	dead := live.RunDir + "-dead"
	g.Expect(os.Mkdir(dead, 0o700)).To(Succeed())

	closeNext, err := OpenRun(&next)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(dead).NotTo(BeADirectory())
	g.Expect(closeNext()).To(Succeed())
	g.Expect(live.RunDir).To(BeADirectory())
	g.Expect(closeLive()).To(Succeed())
	g.Expect(live.RunDir).NotTo(BeADirectory())
}

func TestACallersConfigIsNotChanged(t *testing.T) {
	g := NewWithT(t)
	written := func() *config.Config {
		return &config.Config{
			Existing:  config.Existing{InstanceID: []string{"sh", "./lookup.sh"}},
			Launchers: []config.Launcher{{Name: "mine", Files: ".", Command: []string{"start"}, ReadyLine: config.MustPattern("up")}},
		}
	}
	cfg := written()
	plan, err := NewPlan(Settings{UseExisting: true}, cfg)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.Config.Launchers[0].Files).To(Satisfy(filepath.IsAbs))
	g.Expect(cfg).To(Equal(written()))
}

func TestRequireTakesAFamilyOrTheStartOfAnID(t *testing.T) {
	for list, want := range map[string][]catalogue.ID{
		"leak.failed-start": {"leak.failed-start"},
		"leak.failed":       {"leak.failed-start", "leak.failed-start-files"},
		"orphans.":          {"orphans.none", "orphans.api"},
	} {
		NewWithT(t).Expect(parseRequired(list)).To(Equal(want), list)
	}
	NewWithT(t).Expect(parseRequired("process-leak")).To(And(
		ContainElement(catalogue.ID("leak.parent-killed")), Not(ContainElement(catalogue.ID("orphans.none")))))
}

func TestOnlyABorrowedClustersNodesAreUsedOneAtATime(t *testing.T) {
	for name, borrowed := range map[config.Provider]bool{
		config.ProviderAuto: false, config.ProviderEmbedded: false, config.ProviderKind: false, config.ProviderExisting: true,
	} {
		g, cfg := NewWithT(t), config.Default()
		cfg.Provider = name
		r, err := newRun(Settings{}, Extensions{Config: cfg, Provider: emptyCluster{}})
		g.Expect(err).NotTo(HaveOccurred())
		r.specs.ListOnly = true
		r.specs.Requirement(harness.Case{ID: "subpath.kubelet-down", Needs: []proxy.Capability{proxy.OwnNode}}, nil)
		g.Expect(r.specs.Cases()).To(ConsistOf(HaveField("Serial", borrowed)), string(name))
	}
}
