package residue_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// recorder keeps the failures that would be the test's.
type recorder struct {
	*testing.T
	failures *string
}

func (r recorder) Errorf(format string, args ...any) { *r.failures += fmt.Sprintf(format, args...) }

func checked(t *testing.T, body func(*WithT), tolerated ...residue.Rule) (failures string) {
	t.Run("checked", func(t *testing.T) {
		residue.Check(recorder{t, &failures}, tolerated...)
		body(NewWithT(t))
	})
	return failures
}

func shell(g *WithT, script string) string {
	output, err := exec.Command("sh", "-ec", script).Output()
	g.Expect(err).NotTo(HaveOccurred())
	return strings.TrimSpace(string(output))
}

func TestCheckFindsADaemonAndWhatItHolds(t *testing.T) {
	if _, err := exec.LookPath("perl"); err != nil {
		t.Skip("needs perl")
	}
	var pid int
	failures := checked(t, func(g *WithT) {
		pid, _ = strconv.Atoi(shell(g, `touch "$TMPDIR/key"; env -i "$(command -v perl)" -MIO::Socket -MPOSIX -e '
			fork and exit; setsid; fork and exit; $s = IO::Socket::UNIX->new(Listen => 1, Local => "\0check-$$"); print $$; close STDOUT; close STDERR; sleep 60'`))
	})
	g := NewWithT(t)
	g.Expect(pid).To(BeNumerically(">", 1))
	g.Expect(unix.Kill(pid, unix.SIGKILL)).To(Succeed())
	g.Expect(failures).To(And(
		ContainSubstring("perl (pid %d)", pid), ContainSubstring("unix @check-%d, held by pid %[1]d", pid), ContainSubstring("/key (0 bytes)"),
	))
}

func TestCheckPassesTidyWorkOnABusyMachine(t *testing.T) {
	g, elsewhere := NewWithT(t), t.TempDir()
	stranger := exec.Command("sh", "-c", `read -r _; touch file; cat; :`)
	stranger.Dir = elsewhere
	input, err := stranger.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stranger.Start()).To(Succeed())
	defer func() { _, _ = input.Close(), stranger.Wait() }()

	g.Expect(checked(t, func(g *WithT) {
		g.Expect(fmt.Fprintln(input)).Error().NotTo(HaveOccurred())
		g.Eventually(filepath.Join(elsewhere, "file"), patience, poll).Should(BeAnExistingFile())
		// One that ends a moment after the test, and one whose PID is waited for.
		shell(g, `f=$(mktemp); (sleep 0.3; rm "$f") > /dev/null 2>&1 &`)
		unwaited := exec.Command("sh", "-c", "exit 3")
		g.Expect(unwaited.Start()).To(Succeed())
		pid, _ := strconv.Atoi(shell(g, `sleep 0.1 > /dev/null 2>&1 & echo $!`))
		g.Eventually(unix.Kill, patience, poll).WithArguments(pid, unix.Signal(0)).Should(MatchError(unix.ESRCH))
		g.Expect(unwaited.Wait()).To(MatchError("exit status 3"))
	})).To(BeEmpty())
}

func TestCheckToleratesWhatARuleCovers(t *testing.T) {
	var folder string
	failures := checked(t, func(g *WithT) { folder = shell(g, `cd "$TMPDIR"; touch cache key; pwd`) },
		residue.Rule{Kind: residue.File, Match: regexp.MustCompile(`/cache$`)})
	g := NewWithT(t)
	g.Expect(failures).To(And(ContainSubstring("/key "), Not(ContainSubstring("/cache "))))
	g.Expect(folder).NotTo(BeAnExistingFile())
}

func TestCheckFindsAMountAndSparesItsData(t *testing.T) {
	const inner = "RESIDUE_TEST_IN_MOUNT_NAMESPACE"
	g := NewWithT(t)
	if os.Getenv(inner) == "" {
		if os.Getenv("AFTERMATH_INTEGRATION") != "1" || os.Geteuid() != 0 {
			t.Skip("needs root and AFTERMATH_INTEGRATION=1")
		}
		again := exec.Command("unshare", "--mount", os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), inner+"=1", "TMPDIR="+t.TempDir())
		output, err := again.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
		return
	}
	var folder string
	failures := checked(t, func(g *WithT) {
		folder = shell(g, `d=$(mktemp -d); mount -t tmpfs volume "$d"; touch "$d/data"; echo "$d"`)
	})
	g.Expect(failures).To(ContainSubstring(folder + " (tmpfs from volume)"))
	g.Expect(folder + "/data").To(BeAnExistingFile())
}
