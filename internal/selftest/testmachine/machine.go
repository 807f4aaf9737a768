// Package testmachine gives integration tests a machine without a cluster: PID,
// mount and network namespaces around overlays of the host's programs. Nothing
// done there reaches the host. It needs root and util-linux.
package testmachine

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// boot ends as PID 1, which reaps orphans until the test's end closes its stdin.
const boot = `set -e
read -r pid _ < /proc/self/stat
mount -t tmpfs state "$1" && cd "$1" && mkdir root && mount -t tmpfs root root
for folder in bin etc lib lib64 sbin usr; do
	if [ -L /$folder ]; then cp -P /$folder root/; elif [ -d /$folder ]; then
		mkdir root/$folder $folder-upper $folder-work
		mount -t overlay $folder -o lowerdir=/$folder,upperdir=$folder-upper,workdir=$folder-work root/$folder
	fi
done
cd root && mkdir dev mnt proc root run tmp var && ln -s /run var/run
mount -t proc proc proc
for folder in dev run tmp; do mount -t tmpfs $folder $folder; done
mknod -m 666 dev/null c 1 3; mknod -m 666 dev/zero c 1 5; mknod -m 666 dev/urandom c 1 9
ln -s /proc/self/fd dev/fd; ln -s fd/1 dev/stdout; ln -s fd/2 dev/stderr
pivot_root . mnt && umount -l /mnt && cd /
echo "$pid"
read -r _`

// Machine is a running machine.
type Machine struct {
	// pid is that of its first process, as the host sees it.
	pid string
}

// New makes a machine that goes when the test ends.
func New(t testing.TB) *Machine {
	t.Helper()
	if os.Getenv("AFTERMATH_INTEGRATION") != "1" || runtime.GOOS != "linux" || os.Geteuid() != 0 {
		t.Skip("needs Linux, root and AFTERMATH_INTEGRATION=1")
	}
	cmd := exec.Command("unshare", "--pid", "--mount", "--net", "--ipc", "--uts", "--kill-child", "bash", "-c", boot, "boot", t.TempDir())
	cmd.Stderr = os.Stderr
	lifeline, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = lifeline.Close()
		_ = cmd.Wait()
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	pid := strings.TrimSpace(line)
	if _, err := strconv.Atoi(pid); err != nil {
		t.Fatalf("the machine did not boot: it printed %q", line)
	}
	return &Machine{pid: pid}
}

// Command prepares a command that runs on the machine. Like docker exec, it
// leaves the program running when its context ends.
func (m *Machine) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "nsenter", slices.Concat([]string{"--target", m.pid, "--pid", "--mount", "--net", "--ipc", "--uts", "--"}, args)...)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	return cmd
}
