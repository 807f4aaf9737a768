package endings

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

const (
	checkout = "../.."
	// defaultFocus has a pod with mounts, a scratch machine and loop devices at work.
	defaultFocus = `subpath.node-clean|leak.clean-stop|pod.recovers-from-power-cut .block-volume`
	// patience allows for a first run that builds everything.
	patience = 30 * time.Minute
	poll     = 20 * time.Millisecond
)

// run is one "make e2e", in a process group of its own as under a shell.
type run struct {
	make      *exec.Cmd
	artifacts string
	log       string
	exited    chan struct{}
}

func (h *host) start(t *testing.T, variables ...string) *run {
	g := NewWithT(t)
	r := &run{artifacts: t.TempDir(), log: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	output, err := os.Create(r.log)
	g.Expect(err).NotTo(HaveOccurred())
	defer output.Close()

	r.make = exec.Command("make", "--assume-old=build", "e2e")
	r.make.Dir, r.make.Stdout, r.make.Stderr = checkout, output, output
	r.make.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	r.make.Env = slices.Concat(os.Environ(), []string{
		"MAKEFLAGS=", "TMPDIR=" + h.temp, "ARTIFACTS=" + r.artifacts, "E2E_CONF_FILE=config/embedded.yaml",
		"GINKGO_NODES=2", "GINKGO_FOCUS=" + cmp.Or(os.Getenv("GINKGO_FOCUS"), defaultFocus),
	}, variables)
	g.Expect(r.make.Start()).To(Succeed())
	go func() {
		_ = r.make.Wait() // its state is read later
		close(r.exited)
	}()
	t.Cleanup(func() {
		if !r.over() {
			_ = r.make.Process.Kill()
		}
		if t.Failed() {
			t.Logf("the run printed:\n%s", r.output())
		}
	})
	return r
}

func (r *run) output() string {
	content, _ := os.ReadFile(r.log) // what cannot be read matches nothing
	return string(content)
}

func (r *run) over() bool {
	select {
	case <-r.exited:
		return true
	default:
		return false
	}
}

// outlasts waits, and reports whether the run is still going.
func (r *run) outlasts(wait time.Duration) bool {
	select {
	case <-r.exited:
		return false
	case <-time.After(wait):
		return true
	}
}

func (r *run) expectPassed(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	g.Eventually(r.over, patience, poll).Should(BeTrue())
	g.Expect(r.make.ProcessState.ExitCode()).To(BeZero())
	g.Expect(r.expectReports(t).Results).To(ContainElement(HaveField("Status", report.Passed)))
}

func (r *run) expectReports(t *testing.T) *report.Report {
	t.Helper()
	g := NewWithT(t)
	outcome, err := report.Read(filepath.Join(r.artifacts, report.JSONFile))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(filepath.Join(r.artifacts, report.JUnitFile)).To(BeARegularFile())
	g.Expect(filepath.Join(r.artifacts, report.HTMLFile)).To(BeARegularFile())
	g.Expect(outcome.Results).NotTo(ContainElement(HaveField("Status", report.Failed)), "the way a run ends is no subject's fault")
	return outcome
}
