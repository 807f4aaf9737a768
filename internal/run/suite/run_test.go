package suite

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

const (
	embedderVariable = "AFTERMATH_TEST_EMBEDDER"
	clusterStarted   = "the cluster was started"
)

// emptyCluster is its own provider. It has no node and no capability.
type emptyCluster struct {
	proxy.Cluster
	host string
}

func (emptyCluster) Name() string                  { return "empty" }
func (emptyCluster) Check(context.Context) error   { return nil }
func (emptyCluster) Stop(context.Context) error    { return nil }
func (emptyCluster) NodeSelector() string          { return "" }
func (emptyCluster) GetKubeconfigPath() string     { return "unused" }
func (c emptyCluster) GetRESTConfig() *rest.Config { return &rest.Config{Host: c.host} }
func (c emptyCluster) GetClientSet() *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(c.GetRESTConfig())
}
func (c emptyCluster) Connect(context.Context, []byte) (proxy.Cluster, error) { return c, nil }

func (emptyCluster) Start(context.Context, []proxy.Capability) ([]byte, error) {
	_, err := os.Stdout.WriteString(clusterStarted + "\n")
	return nil, err
}

func (emptyCluster) Supports(_ context.Context, capability proxy.Capability) error {
	return &proxy.Unsupported{Capability: capability, Reason: "it is empty"}
}

// sparingCluster can do without a cluster.
type sparingCluster struct{ emptyCluster }

func (sparingCluster) StartMachines(context.Context, []proxy.Capability) ([]byte, string, error) {
	return nil, "v1.2.3", nil
}

// TestMain plays an embedder's suite if asked to, since Ginkgo runs once in a process.
func TestMain(m *testing.M) {
	name, ok := os.LookupEnv(embedderVariable)
	if !ok {
		os.Exit(m.Run())
	}
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "TestEmbedder", F: func(t *testing.T) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, "{}")
		}))
		defer server.Close()
		cfg := config.Default()
		var provider proxy.Provider = emptyCluster{host: server.URL}
		switch name {
		case "sparing":
			provider = sparingCluster{emptyCluster{host: server.URL}}
		case "invalid":
			cfg.Launchers = []config.Launcher{{Name: "mine"}}
		case "doubtful":
			cfg.Deviations = []config.Deviation{{Requirement: "leak.clean-stop", Match: config.MustPattern("x|"), Reason: "known"}}
		case "narrow":
			cfg.Adoption.Replicas = []int{1}
		}
		Run(t, SettingsFromEnvironment(), Extensions{Config: cfg, Provider: provider, Specs: func(func() proxy.Cluster) {
			ginkgo.It("mine passes", ginkgo.Label("own"), func() {})
			ginkgo.It("mine skips", func() { ginkgo.Skip("not today") })
		}})
	}}}, nil, nil)
}

type embedder struct {
	*WithT
	artifacts string
	env       []string
}

func newEmbedder(t *testing.T) *embedder {
	e := &embedder{WithT: NewWithT(t), artifacts: t.TempDir()}
	cache := t.TempDir()
	e.env = append(os.Environ(), "ARTIFACTS="+e.artifacts, "XDG_CACHE_HOME="+cache, "HOME="+cache, "LocalAppData="+cache,
		"REQUIRE=", "USE_EXISTING_CLUSTER=")
	return e
}

func (e *embedder) run(cfg string, args ...string) (output string, passed bool) {
	command := exec.Command(os.Args[0], append(args, "-ginkgo.no-color")...)
	command.Env = append(e.env, embedderVariable+"="+cfg)
	printed, err := command.CombinedOutput()
	return string(printed), err == nil
}

func (e *embedder) report() *report.Report {
	read, err := report.Read(e.path(report.JSONFile))
	e.Expect(err).NotTo(HaveOccurred())
	return read
}

func (e *embedder) path(name string) string { return filepath.Join(e.artifacts, name) }

func TestAnEmbeddersOwnSpecIsReported(t *testing.T) {
	e := newEmbedder(t)
	output, passed := e.run("", "-ginkgo.focus=mine passes")
	e.Expect(passed).To(BeTrue(), output)
	e.Expect(output).NotTo(ContainSubstring("Nothing was judged"))
	e.Expect(e.report().OtherSpecs).To(ConsistOf(And(HaveField("Name", "mine passes"), HaveField("Status", report.Passed))))
	e.Expect(e.report().Verdict).To(Equal(report.Partial))
	for _, name := range []string{report.JUnitFile, report.HTMLFile} {
		e.Expect(os.ReadFile(e.path(name))).To(And(ContainSubstring("mine passes"), Not(ContainSubstring("othing was judged"))))
	}
}

func TestAnEmbeddersOwnSpecHidesNoSkipAndMeetsNoRequirement(t *testing.T) {
	e := newEmbedder(t)
	for _, focus := range []string{"mine skips", "mine passes|leak.clean-stop"} {
		output, passed := e.run("", "-ginkgo.focus="+focus)
		e.Expect(passed).To(BeFalse(), output)
		e.Expect(output).To(ContainSubstring("Nothing was judged"))
	}
	e.env = append(e.env, "REQUIRE=orphans")
	output, passed := e.run("", "-ginkgo.focus=mine passes")
	e.Expect(passed).To(BeFalse(), output)
}

func TestAMisspeltAlternativeIsRefusedBeforeAClusterIsMade(t *testing.T) {
	e := newEmbedder(t)
	for want, args := range map[string][]string{
		"focus `leak.clean-stopp`": {"-ginkgo.focus=mine passes|leak.clean-stopp"},
		"focus `subpth`":           {"-ginkgo.focus=subpth", "-ginkgo.focus=mine"},
		"focus `mine (pases)`":     {"-ginkgo.focus=mine (pases|passes)"},
		"focus `absent`":           {"-ginkgo.focus=absent"},
		"label `node-rotaton`":     {"-ginkgo.label-filter=own || (node-rotaton && core)"},
	} {
		output, passed := e.run("", args...)
		e.Expect(passed).To(BeFalse(), output)
		e.Expect(output).NotTo(ContainSubstring(clusterStarted))
		e.Expect(e.report().Problems).To(ConsistOf(ContainSubstring(want)))
	}
}

func TestAnAlternativeThatAnotherConfigCouldMatchIsOnlyWarnedOf(t *testing.T) {
	e := newEmbedder(t)
	output, passed := e.run("narrow", `-ginkgo.focus=mine passes|replicas-3|leak\.clean-stop \[.*(?:theirs)|sweep`,
		"-ginkgo.label-filter=!Flaky", "-ginkgo.skip=orphanz")
	e.Expect(passed).To(BeTrue(), output)
	e.Expect(e.report().Warnings).To(ConsistOf(ContainSubstring("replicas-3"), ContainSubstring("theirs"), ContainSubstring("sweep"),
		ContainSubstring("Flaky"), ContainSubstring("orphanz")))
}

func TestAConfigsWarningsAreShownFirstAndLastAndReported(t *testing.T) {
	e := newEmbedder(t)
	output, passed := e.run("doubtful", "-ginkgo.focus=mine passes")
	e.Expect(passed).To(BeTrue(), output)
	e.Expect(output).To(MatchRegexp(`(?s)Warning: deviations.*` + clusterStarted + `.*Warning +deviations`))
	e.Expect(e.report().Warnings).To(ConsistOf(HavePrefix("deviations")))
	e.Expect(os.ReadFile(e.path(report.HTMLFile))).To(ContainSubstring("Warning:</strong> deviations"))
}

func TestACallersInvalidConfigIsRefusedAndTheLastReportGoes(t *testing.T) {
	e := newEmbedder(t)
	e.Expect(os.WriteFile(e.path(report.JSONFile), nil, 0o644)).To(Succeed())
	output, passed := e.run("invalid", "-ginkgo.focus=mine passes")
	e.Expect(passed).To(BeFalse(), output)
	e.Expect(output).To(And(ContainSubstring("launchers[0]"), Not(ContainSubstring(clusterStarted))))
	e.Expect(e.path(report.JSONFile)).NotTo(BeAnExistingFile())
}

func TestASecondRunLeavesTheFirstsFolderAlone(t *testing.T) {
	e := newEmbedder(t)
	release, err := ClaimArtifacts(e.artifacts)
	e.Expect(err).NotTo(HaveOccurred())
	defer release()
	e.Expect(os.WriteFile(e.path(report.JSONFile), []byte("first"), 0o644)).To(Succeed())
	for _, focus := range []string{"mine passes", "absent"} {
		output, passed := e.run("", "-ginkgo.focus="+focus)
		e.Expect(passed).To(BeFalse(), output)
		e.Expect(output).To(And(ContainSubstring("another run is using it"), Not(ContainSubstring(clusterStarted))))
		e.Expect(os.ReadFile(e.path(report.JSONFile))).To(BeEquivalentTo("first"))
	}
}

func TestASlowSpecStandsInForItsOwnShortTwinOnly(t *testing.T) {
	e := newEmbedder(t)
	e.run("", "-ginkgo.label-filter=Slow", `-ginkgo.focus=bootstrap.converges .reference`)
	var got []string
	for _, result := range e.report().Results {
		if result.Requirement == "bootstrap.converges" {
			got = append(got, result.Subject+"/"+result.Case+" "+string(result.Status))
		}
	}
	e.Expect(got).To(ConsistOf("reference/sweep skipped", "kubeadm/ not-run"))
}

func TestClaimingRemovesOnlyTheLogsThatARunSaved(t *testing.T) {
	e := newEmbedder(t)
	options, err := ProviderOptions(Settings{Artifacts: e.artifacts}, nil, nil)
	e.Expect(err).NotTo(HaveOccurred())
	e.Expect(errors.Join(
		options.SaveLog("embedded/node-1/kubelet.log", nil), options.SaveLog("embedded/supervisor.log", nil),
		os.WriteFile(e.path("cluster/embedded/mine.log"), nil, 0o644),
	)).To(Succeed())
	e.Expect(ClearArtifacts(e.artifacts)).To(Succeed())
	e.Expect(filepath.Glob(e.path("cluster/*/*"))).To(ConsistOf(e.path("cluster/embedded/mine.log")))
}

func TestAClusterIsStartedOnlyForSpecsThatMayUseIt(t *testing.T) {
	e := newEmbedder(t)
	const machinesOnly = "-ginkgo.focus=leak.clean-stop|bootstrap.converges"
	output, _ := e.run("sparing", machinesOnly)
	e.Expect(output).NotTo(ContainSubstring(clusterStarted))
	e.Expect(e.report().Cluster).To(Equal(report.Cluster{Version: "v1.2.3"}))
	e.Expect(e.report().Problems).To(BeEmpty())

	for _, also := range []string{"mine passes", "orphans.none"} {
		output, _ = e.run("sparing", machinesOnly+"|"+also)
		e.Expect(output).To(ContainSubstring(clusterStarted), also)
	}
	output, _ = e.run("", machinesOnly)
	e.Expect(output).To(ContainSubstring(clusterStarted), "a provider that knows only Start")
}
