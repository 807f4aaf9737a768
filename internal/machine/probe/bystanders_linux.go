package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const (
	bystander    = "bystander"
	bystanderDir = "/srv/" + bystander
	// Both are below the ports that Linux hands out, and in a range kept for documentation.
	bystanderPort    = "29871"
	bystanderNetwork = "198.51.100.0/24"
)

// sharedFolders are those in which many programs keep files side by side.
var sharedFolders = []string{"/etc", "/opt", "/root", "/root/.cache", "/run", "/tmp", "/usr/local/bin", "/var/lib", "/var/log", "/var/tmp"}

// PlantBystanders gives a scratch machine things that belong to somebody else.
// Besides its own process, it starts an idle one under each of the names.
func PlantBystanders(ctx context.Context, names []string) (None, error) {
	err := InRoot(func() error {
		if err := plantFiles(); err != nil {
			return err
		}
		return plantProcesses(append(names, bystander))
	})
	if err != nil {
		return false, err
	}
	_, network, _ := net.ParseCIDR(bystanderNetwork)
	if err := netlink.RouteAdd(&netlink.Route{Dst: network, Type: unix.RTN_BLACKHOLE}); err != nil {
		return false, fmt.Errorf("adding a route: %w", err)
	}
	result, err := Run(ctx, Command{Args: []string{"bash", "-ec", plantWithTools, "bash", bystanderDir, bystanderNetwork}})
	if err == nil && !result.Exit.Success() {
		err = fmt.Errorf("adding a firewall rule and a container: %s", result.Output)
	}
	return false, err
}

// plantWithTools uses the machine's own iptables, so that the rule is where a
// subject's "iptables --flush" would reach it.
const plantWithTools = `if command -v iptables >/dev/null; then iptables --append INPUT --source "$2" --jump DROP; fi
mkdir "$1/root"
for folder in /bin /lib /lib64 /usr; do
	if [ -d $folder ]; then mounts+=(--mount "type=bind,src=$folder,dst=$folder,options=rbind:ro"); fi
done
ctr --namespace bystander run --detach --null-io --cgroup /bystander "${mounts[@]}" --rootfs "$1/root" bystander /bin/sleep infinity`

func plantFiles() error {
	const volume = "/mnt/" + bystander
	if err := os.MkdirAll(volume, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(bystander, volume, "tmpfs", 0, "mode=755"); err != nil {
		return os.NewSyscallError("mount", err)
	}
	var failures []error
	for _, folder := range slices.Concat(sharedFolders, []string{volume, bystanderDir}) {
		failures = append(failures, os.MkdirAll(folder, 0o755),
			os.WriteFile(filepath.Join(folder, bystander+".txt"), []byte("This belongs to another program.\n"), 0o644))
	}
	return errors.Join(failures...)
}

// plantProcesses starts shells that wait for a line which never comes. The last holds a listening socket.
func plantProcesses(names []string) error {
	listener, err := net.Listen("tcp4", "127.0.0.1:"+bystanderPort)
	if err != nil {
		return err
	}
	socket, socketErr := listener.(*net.TCPListener).File()
	silence, speaker, pipeErr := os.Pipe()
	shell, shellErr := exec.LookPath("bash")
	if err := errors.Join(socketErr, pipeErr, shellErr); err != nil {
		return err
	}
	for _, name := range names {
		link := filepath.Join(bystanderDir, name)
		idle := &exec.Cmd{
			Path: link, Args: []string{link, "-c", "read # a bystander"}, Dir: "/",
			Stdin: silence, ExtraFiles: []*os.File{speaker}, SysProcAttr: &unix.SysProcAttr{Setsid: true},
		}
		if name == bystander {
			idle.ExtraFiles = append(idle.ExtraFiles, socket)
		}
		if err := errors.Join(os.Symlink(shell, link), idle.Start()); err != nil {
			return err
		}
	}
	return nil
}
