package remote_test

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote/remotetest"
)

const patience = time.Minute

func setUp(t *testing.T) (*WithT, context.Context, *remote.Host) {
	t.Helper()
	host := remotetest.NewMachine(t).Attach(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(cancel)
	return NewWithT(t), ctx, host
}

func start(ctx context.Context, g *WithT, host *remote.Host, script string) *remote.Process {
	process, err := host.Start(ctx, remote.Command{Args: []string{"bash", "-c", script}, Watch: []string{"armed", "^ready$", "^error"}})
	g.Expect(err).NotTo(HaveOccurred())
	return process
}

func TestRunGivesExitOutputFolderAndEnvironment(t *testing.T) {
	machine := remotetest.NewMachine(t)
	machine.Env = append(machine.Env, "KUBECONFIG=/x", "KUBERNETES_SERVICE_HOST=x", "USE_EXISTING_CLUSTER=true", "KEPT=yes")
	g := NewWithT(t)
	result, err := machine.Attach(t).Run(t.Context(), remote.Command{
		Args: []string{"sh", "-c", "pwd; env; echo complaint >&2; exit 3"}, Dir: "/tmp", Env: []string{"GIVEN=a b"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Exit).To(Equal(remote.Exit{Code: 3}))
	g.Expect(strings.Split(string(result.Output), "\n")).To(ContainElements("/tmp", "KEPT=yes", "GIVEN=a b", "complaint"))
	g.Expect(string(result.Output)).NotTo(MatchRegexp("KUBE|USE_EXISTING"))
}

func TestRunDoesNotWaitForADaemon(t *testing.T) {
	g, ctx, host := setUp(t)
	g.Expect(host.Do(ctx, "sh", "-c", "sleep 1000 & echo started")).To(BeEquivalentTo("started\n"))
}

func TestACommandThatCannotStartIsExplained(t *testing.T) {
	g, ctx, host := setUp(t)
	g.Expect(host.WriteFile(ctx, "/tmp/crlf.sh", []byte("#!/bin/sh\r\ntrue\r\n"), 0o755)).To(Succeed())
	g.Expect(host.WriteFile(ctx, "/tmp/bare.sh", []byte("true\n"), 0o755)).To(Succeed())
	for program, hint := range map[string]string{
		"./crlf.sh": "CRLF", "./bare.sh": "no #! line", "bare.sh": "write ./bare.sh", "./absent": "no such file",
	} {
		_, err := host.Start(ctx, remote.Command{Args: []string{program}, Dir: "/tmp"})
		g.Expect(err).To(MatchError(ContainSubstring(hint)), program)
	}
}

func TestSignalSparesTheGroup(t *testing.T) {
	g, ctx, host := setUp(t)
	look := func() (*residue.Snapshot, error) {
		return host.Snapshot(ctx, residue.Options{Kinds: []residue.Kind{residue.Process}})
	}
	process := start(ctx, g, host, "sleep 1234 & wait")
	g.Eventually(look, patience).Should(residue.HaveResidue(residue.Process, `^sleep .* 1234`))
	_, ended, err := process.Exited(ctx)
	g.Expect(ended, err).To(BeFalse())

	g.Expect(process.Signal(ctx, remote.SIGKILL)).To(Succeed())
	g.Expect(process.Wait(ctx)).To(Equal(remote.Exit{Code: -1, Signal: remote.SIGKILL}))
	g.Expect(process.Signal(ctx, remote.SIGKILL)).To(MatchError(remote.ErrEnded))
	g.Expect(look()).To(residue.HaveResidue(residue.Process, `^sleep .* 1234`))
}

func TestASubjectCanTrapWhatItsCarrierIgnored(t *testing.T) {
	machine := remotetest.NewMachine(t)
	machine.Wrapper = []string{"sh", "-c", `trap "" INT HUP; exec "$@"`, "sh"}
	g, ctx := NewWithT(t), t.Context()
	process := start(ctx, g, machine.Attach(t), `trap "exit 7" INT; echo armed; sleep 20 & wait`)
	g.Expect(process.WaitLine(ctx, regexp.MustCompile("armed"))).To(Succeed())
	g.Expect(process.Signal(ctx, remote.SIGINT)).To(Succeed())
	g.Expect(process.Wait(ctx)).To(Equal(remote.Exit{Code: 7}))
}

func TestWaitEndsWithItsContext(t *testing.T) {
	g, ctx, host := setUp(t)
	process := start(ctx, g, host, "sleep 1000")
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	g.Expect(process.Wait(ctx)).Error().To(MatchError(context.DeadlineExceeded))
}

func TestWaitLineCopesWithHowProgramsPrint(t *testing.T) {
	g, ctx, host := setUp(t)
	ready := regexp.MustCompile(`^ready$`)
	for name, script := range map[string]string{
		"plain":                      `echo ready`,
		"stderr":                     `echo ready >&2`,
		"CRLF":                       `printf 'ready\r\n'`,
		"after a progress bar":       `printf '10%%\r20%%\rready\n'`,
		"no line end":                `printf ready`,
		"no line end, stderr chatty": `printf ready; while sleep 0.05; do echo noise >&2; done`,
		"after invalid UTF-8":        `printf '\xff\x00\nready\n'`,
		"to /dev/stdout by name":     `seq 1000; sleep 0.1; echo ready > /dev/stdout`,
		"before /dev/stderr by name": `echo ready >&2; echo serving > /dev/stderr`,
	} {
		process := start(ctx, g, host, script+"; sleep 1000")
		g.Expect(process.WaitLine(ctx, ready)).To(Succeed(), name)
		g.Expect(process.Signal(ctx, remote.SIGKILL)).To(Succeed())
	}
	g.Expect(start(ctx, g, host, "echo not ready").WaitLine(ctx, ready)).To(MatchError(remote.ErrEnded))
}

func TestAFloodOfOutputTakesBoundedSpaceAndHidesNoLine(t *testing.T) {
	g, ctx, host := setUp(t)
	process := start(ctx, g, host, `echo first; head -c 64M /dev/zero; printf '\nerror: middle\n'; head -c 64M /dev/zero; echo last`)
	g.Expect(process.Wait(ctx)).To(Equal(remote.Exit{}))
	g.Expect(process.Lines(ctx, regexp.MustCompile(`^error`))).To(ConsistOf("error: middle"))
	output, err := process.Output(ctx)
	g.Expect(len(output), err).To(BeNumerically("<", 1<<20))
	g.Expect(strings.ReplaceAll(string(output), "\x00", "")).To(MatchRegexp(`^first\n\n\[\d+ bytes left out\]\nlast\n$`))
	g.Expect(host.Do(ctx, "du", "--summarize", "--block-size=1M", process.Dir)).To(MatchRegexp(`^\d\s`))
}

func TestADaemonMayPrintAfterItsCommandHasEnded(t *testing.T) {
	g, ctx, host := setUp(t)
	process := start(ctx, g, host, `(until [ -e /tmp/go ]; do sleep 0.01; done; seq 1000000 && echo ready) &`)
	g.Expect(process.Wait(ctx)).To(Equal(remote.Exit{}))
	g.Expect(host.WriteFile(ctx, "/tmp/go", nil, 0o644)).To(Succeed())
	g.Eventually(process.Lines, patience).WithArguments(ctx, regexp.MustCompile(`^ready$`)).Should(HaveLen(1))
}
