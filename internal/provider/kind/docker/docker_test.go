package docker

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
)

// fake puts a made-up docker first on PATH.
func fake(t *testing.T, script string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	dir := t.TempDir()
	NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\n"+script), 0o755)).To(Succeed())
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestFailureQuotesTheEngineAndNotTheArguments(t *testing.T) {
	fake(t, "echo no space left >&2; exit 1")
	_, err := Run(t.Context(), "create", "--env", "HTTP_PROXY=http://user:made-up-password@proxy")
	NewWithT(t).Expect(err).To(MatchError("docker create: exit status 1: no space left"))
}

func TestCancellationIsNamed(t *testing.T) {
	fake(t, "exec sleep 60")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Run(ctx, "ps")
	NewWithT(t).Expect(err).To(MatchError(context.Canceled))
}

func TestAwaitLine(t *testing.T) {
	const inspect = `[ "$1" = inspect ] && exec echo '{"State": {"StartedAt": "second-boot"}}'` + "\n"
	booted := regexp.MustCompile(`^booted$`)
	g := NewWithT(t)

	fake(t, inspect+"echo starting; echo booted; exec sleep 600")
	g.Expect(AwaitLine(t.Context(), "node", booted)).To(Succeed())

	fake(t, inspect+`case "$*" in *"--since second-boot"*) ;; *) echo booted ;; esac; echo no init found`)
	g.Expect(AwaitLine(t.Context(), "node", booted)).To(MatchError(MatchRegexp(`(?s)node stopped.*no init found`)),
		"a line from an earlier boot does not count")
}
