package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/capture"
	"github.com/aftermath-e2e/aftermath/internal/machine/cgrouptree"
)

const instead = "or start Docker and use config/kind.yaml"

func (p *provider) Check(ctx context.Context) error {
	if err := p.checkRights(ctx); err != nil {
		return err
	}
	for _, check := range []func() error{checkKernel, checkCgroups, checkTools} {
		if err := check(); err != nil {
			return fmt.Errorf("%w, %s", err, instead)
		}
	}
	return p.options.Programs.Check(programs.Linux(), slices.Concat(controlPlanePrograms, nodePrograms, pluginPrograms)...)
}

func (p *provider) checkRights(ctx context.Context) error {
	if p.needsSudo() {
		// If sudo wants a password, it asks now and not after minutes of building.
		if _, err := capture.Command(exec.CommandContext(ctx, "sudo", "true")); err != nil {
			return fmt.Errorf("sudo does not work here (%w); run as root, %s", err, instead)
		}
		return nil
	}
	if os.Geteuid() != 0 {
		return errors.New("it needs root; pass --sudo (SUDO=1 to make), which elevates only the cluster's supervisor, " + instead)
	}
	trial := exec.CommandContext(ctx, "true")
	trial.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET |
		syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWCGROUP}
	if err := trial.Run(); err != nil {
		return fmt.Errorf("root cannot make namespaces here (%w); if this is a container, make it privileged, %s", err, instead)
	}
	if mapping, err := os.ReadFile("/proc/self/uid_map"); err == nil && !slices.Contains(strings.Fields(string(mapping)), "4294967295") {
		return errors.New("this is the root of a user namespace, who cannot make devices or cgroups; run as the machine's real root, " + instead)
	}
	return nil
}

func checkKernel() error {
	self, err := unix.PidfdOpen(os.Getpid(), 0)
	if err != nil {
		return fmt.Errorf("pidfd_open fails (%w); use Linux 5.3 or later", err)
	}
	_ = unix.Close(self)

	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return err
	}
	// The kernel loads a module on first use, so one on disk is as good as one that is in.
	loaded, _ := os.ReadFile("/proc/filesystems")
	loadable, _ := os.ReadFile("/lib/modules/" + unix.ByteSliceToString(system.Release[:]) + "/modules.dep")
	if !slices.Contains(strings.Fields(string(loaded)), "overlay") && !strings.Contains(string(loadable), "/overlay.ko") {
		return errors.New(`the kernel has no overlay file system; run "modprobe overlay" on the host`)
	}
	return nil
}

func checkCgroups() error {
	if cgrouptree.SystemdOwned() {
		if _, err := exec.LookPath("systemd-run"); err != nil {
			return errors.New("systemd owns the cgroups here, and systemd-run is not on PATH; add it")
		}
		return nil
	}
	parent, err := cgrouptree.Parent()
	if err != nil {
		return fmt.Errorf("it needs cgroups: %w", err)
	}
	for _, hierarchy := range parent.Hierarchies {
		var mount unix.Statfs_t
		if err := unix.Statfs(hierarchy.Dir, &mount); err != nil || mount.Flags&unix.ST_RDONLY != 0 {
			return fmt.Errorf("the cgroup %s cannot be written to; if this is a container, make it privileged", hierarchy.Dir)
		}
	}
	return nil
}

// onMachines looks for a tool where a machine will: in the host's system folders.
func onMachines(tool string) bool {
	return slices.ContainsFunc([]string{"/usr/bin/", "/bin/", "/usr/sbin/", "/sbin/"}, func(dir string) bool {
		_, err := os.Stat(dir + tool)
		return err == nil
	})
}

func checkTools() error {
	for _, tool := range []string{"sh", "bash", "cat", "env", "mount", "umount"} {
		if !onMachines(tool) {
			return fmt.Errorf("its machines use this one's %s, which is not in /usr/bin or /bin; install it", tool)
		}
	}
	return nil
}
