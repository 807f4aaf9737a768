package bootstrap

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

const (
	blameless  = "blameless"
	irrelevant = "irrelevant"
)

func summary(findings *Findings) string {
	switch {
	case findings == nil:
		return irrelevant
	case findings.SkipReason != "":
		return findings.SkipReason
	case len(findings.Items) == 0:
		return blameless
	default:
		return findings.Items[0].Description
	}
}

func TestCrashesAreJudged(t *testing.T) {
	s := sampleSubject
	s.Ready, s.Keep = []string{"./ready.sh"}, []string{"/key"}
	finishes := func(c *Crash) { c.Run, c.Retry.Exit.Code = sampleBaseline().Run, 1 }
	left := []residue.Item{{Kind: residue.Process, Description: "left over"}}
	unchanged := func(*Crash) {}
	newKey := func(c *Crash) { c.Retry.KeepBefore = trace.Digests{"/key": "0"} }
	starts := func(command string, when float64) func(*Crash) {
		return func(c *Crash) { c.Retry.Sightings = []trace.Sighting{sighting(command, when, when+0.001)} }
	}
	startsAfter := func(recovery Recovery) func(*Crash) {
		return func(c *Crash) { c.Recovery = &recovery; starts("/signer serve", 1.1)(c) }
	}
	for name, c := range map[string]struct {
		judge func(Baseline, Crash) *Findings
		point string
		edit  func(*Crash)
		want  string
	}{
		"a sound retry":                   {s.Converges, "sign/SIGKILL", unchanged, blameless},
		"a retry that fails":              {s.Converges, "sign/SIGKILL", func(c *Crash) { c.Retry.Exit.Code, c.Retry.Output = 2, "a\nb\n" }, "exit code 2 in stage serve: b"},
		"a retry that hangs":              {s.Converges, "sign/SIGKILL", func(c *Crash) { c.Retry.Overdue = true }, "had to be killed"},
		"a refusal after a success":       {s.Converges, "sign/child-killed", finishes, blameless},
		"a refusal with no ready":         {Subject{}.Converges, "sign/child-killed", finishes, "exit code 1"},
		"a refusal after an early exit 0": {s.Converges, "sign/SIGTERM", func(c *Crash) { c.Run.Exit.Code, c.Retry.Exit.Code = 0, 1 }, "exit code 1"},
		"a key that is never made":        {s.Converges, "key/SIGKILL", func(c *Crash) { c.Retry.KeepBefore, c.Retry.KeepAfter = nil, nil }, "never made"},
		"a helper that had gone before":   {s.TornDown, "sign/SIGTERM", func(c *Crash) { c.Run.Landing.At = time.Hour }, irrelevant},
		"a result that is not ready":      {s.Converges, "sign/SIGKILL", func(c *Crash) { c.Unready = left }, "left over"},
		"another end state":               {s.Converges, "sign/SIGKILL", func(c *Crash) { c.Departures = left }, "left over"},
		"a new key in its own stage":      {s.Converges, "key/SIGKILL", newKey, blameless},
		"a new key before any stage":      {s.Converges, "key/SIGKILL", func(c *Crash) { newKey(c); c.Point.Order, c.Run.Stages = -1, nil }, blameless},
		"a key that a power cut took":     {s.Converges, "serve/SIGKILL", func(c *Crash) { c.Lost = left }, "left over"},
		"a new key after its stage":       {s.Converges, "helper/SIGKILL", newKey, "/key (kept, but changed)"},
		"a helper that went":              {s.TornDown, "sign/SIGTERM", unchanged, blameless},
		"a helper that stayed":            {s.TornDown, "sign/SIGTERM", func(c *Crash) { c.HelperLeft = left }, "left over"},
		"a helper that never ran":         {s.TornDown, "key/SIGTERM", unchanged, irrelevant},
		"a helper after SIGKILL":          {s.TornDown, "sign/SIGKILL", unchanged, irrelevant},
		"a child that was not missed":     {s.TornDown, "sign/child-killed", func(c *Crash) { c.Run.Exit.Code = 0 }, irrelevant},
		"a start while it is needed":      {s.StaysDown, "sign/SIGKILL", starts("/signer serve", 1.1), blameless},
		"a start late in the retry":       {s.StaysDown, "sign/SIGKILL", starts("/signer serve", 3.5), "ran for 1ms"},
		"a start once it is not needed":   {s.StaysDown, "remove/SIGKILL", starts("/signer serve", 1.1), "ran for 1ms"},
		"a command that names it":         {s.StaysDown, "remove/SIGKILL", starts("ctr task kill signer", 1.1), blameless},
		"a start after a full reset":      {s.StaysDown, "remove/SIGKILL", startsAfter(Recovery{}), blameless},
		"a start after a partial reset":   {s.StaysDown, "remove/SIGKILL", startsAfter(Recovery{Left: left}), "ran for 1ms"},
		"an error line":                   {s.Quiet, "sign/SIGKILL", func(c *Crash) { c.Retry.ErrorLines = []string{"error: x"} }, "error: x"},
		"an error line in the first try":  {s.Quiet, "sign/SIGKILL", func(c *Crash) { c.Run.ErrorLines = []string{"error: x"} }, blameless},
		"a failed retry that is quiet":    {s.Quiet, "sign/SIGKILL", func(c *Crash) { c.Retry.Exit.Code = 1 }, "did not succeed"},
		"a recovery that fails":           {s.Clean, "sign/SIGKILL", func(c *Crash) { c.Recovery = &Recovery{Run: c.Run} }, "the recover command ended"},
		"a recovery that leaves things":   {s.Clean, "sign/SIGKILL", func(c *Crash) { c.Recovery = &Recovery{Left: left} }, "left over"},
	} {
		crash := sampleCrash(c.point)
		c.edit(&crash)
		if got := summary(c.judge(sampleBaseline(), crash)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestASecondRunMayRefuseButChangeNothing(t *testing.T) {
	for want, rerun := range map[string]trace.Record{
		blameless:                  sampleCrash("key/SIGKILL").Run,
		"had to be killed":         {Overdue: true},
		"/etc/x (changed)":         {Changes: []trace.Change{{Path: "/etc/x", What: "changed"}}},
		"/key (kept, but removed)": {KeepBefore: trace.Digests{"/key": "1"}},
		"signer (pid 7) serve":     {Sightings: []trace.Sighting{sighting("/signer serve", 1, 2)}},
	} {
		b := sampleBaseline()
		b.Rerun = rerun
		if got := summary(sampleSubject.Harmless(b)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheHelperIsNeitherItsShimNorItsClient(t *testing.T) {
	if got := sampleBaseline().Helper.String(); got != "signer serve" {
		t.Errorf("got %q", got)
	}
}

func TestTheConfigsWordOnTheHelperIsChecked(t *testing.T) {
	for want, b := range map[string]Baseline{
		"matches helper.process": {Run: sampleBaseline().Run},
		`the stages are ["a"]`:   {Run: runOf("a"), Helper: &trace.Identity{}},
	} {
		if err := sampleSubject.HelperPremise(b); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKubeadmsDeviationsAreTiedToItsVersion(t *testing.T) {
	builtIn, users := kubeadm(), kubeadm()
	builtIn.Builtin = kubeadmName
	if len(builtIn.Deviations("v1.36.3")) == 0 || len(builtIn.Deviations("v1.37.3")) == 0 || len(builtIn.Deviations("v1.38.0-alpha.1")) > 0 || len(users.Deviations("v1.36.3")) > 0 {
		t.Error("they must apply to the built-in subject up to v1.37, and to nothing else")
	}
}

func TestAContainersOwnFilesAreNotContainerds(t *testing.T) {
	for path, tolerated := range map[string]bool{
		"/run/containerd/io.containerd.runtime.v2.task/k8s.io":                   true,
		"/run/containerd/io.containerd.runtime.v2.task/k8s.io/0123":              false,
		"/var/lib/containerd/io.containerd.grpc.v1.cri/sandboxes/0123":           false,
		"/var/lib/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots/9": false,
	} {
		folder := residue.FileInfo{Path: path, Mode: fs.ModeDir}.Item()
		if left := residue.Untolerated([]residue.Item{folder}, Subject{}.Tolerated()); tolerated != (len(left) == 0) {
			t.Errorf("%s: left %v", path, left)
		}
	}
}

func TestACheckThatCouldNotFailDoesNotPass(t *testing.T) {
	for want, subject := range map[string]config.Bootstrap{
		"backspace":            {ErrorLine: config.MustPattern("\berror\b")},
		"line break":           {ErrorLine: config.MustPattern("^error\n")},
		"matches every output": {Allow: []config.Allow{{Kind: residue.Output, Match: config.MustPattern("x|")}}},
		blameless:              {ErrorLine: config.MustPattern(`\berror\b`), Allow: []config.Allow{{Kind: residue.Output, Match: config.MustPattern("x")}}},
	} {
		if got := summary(Subject{Bootstrap: subject}.Quiet(sampleBaseline(), sampleCrash("sign/SIGKILL"))); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnUpgradeMayTimeOutWhileEtcdIsAwayAndPrintNoOtherError(t *testing.T) {
	const reading = `E1231 11:26:47.228221     541 request.go:1198] "Unexpected error when reading response body" `
	crash, upgrade := sampleCrash("sign/SIGKILL"), builtins[upgradeName]
	crash.Retry.ErrorLines = []string{
		reading + `err="net/http: request canceled (Client.Timeout or context cancellation while reading body)"`,
		reading + `err="context deadline exceeded (Client.Timeout or context cancellation while reading body)"`,
		reading + `err="unexpected EOF"`,
	}
	if left := residue.Untolerated(upgrade.Quiet(sampleBaseline(), crash).Items, upgrade.Tolerated()); len(left) != 1 || !strings.Contains(left[0].Description, "EOF") {
		t.Errorf("left %v", left)
	}
}

func TestAFailedRetryIsNotBuriedInItsConsequences(t *testing.T) {
	missing := slices.Repeat([]residue.Item{{Kind: residue.File, Description: "/etc/x is missing"}}, 50)
	unready := []residue.Item{{Kind: residue.Outcome, Description: "not ready"}}
	for name, c := range map[string]struct {
		exit    int
		unready []residue.Item
		want    int
	}{"failed and not ready": {1, unready, 3}, "failed but ready": {1, nil, 51}, "succeeded": {0, unready, 51}} {
		crash := Crash{Unready: c.unready, Departures: missing}
		crash.Retry.Exit.Code = c.exit
		if got := len((Subject{}).Converges(sampleBaseline(), crash).Items); got != c.want {
			t.Errorf("%s: %d findings, want %d", name, got, c.want)
		}
	}
}
