//go:build linux

// A plain Go test that uses e2e/residue alone, with no cluster, Ginkgo or root:
//
//	go test ./examples/residue
//
// To see it fail, take out the line that stops the daemon.
package residue_test

import (
	"os/exec"
	"testing"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestAStoppedDaemonLeavesNothing(t *testing.T) {
	residue.Check(t)

	run(t, `setsid env -i sleep 60 > /dev/null 2>&1 & echo $! > "$TMPDIR/daemon.pid"`)
	run(t, `kill "$(cat "$TMPDIR/daemon.pid")" && rm "$TMPDIR/daemon.pid"`)
}

func run(t *testing.T, script string) {
	t.Helper()
	if output, err := exec.Command("sh", "-c", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
}
