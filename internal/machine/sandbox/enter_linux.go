package sandbox

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/cgrouptree"
)

// kubeletSysctls are the host-wide values that a kubelet sets unless it finds
// them. A sandbox shows them, and leaves the real ones alone.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// Enter is the start of a sandbox's first process. It sets the namespaces up
// and becomes Init, so it returns only on failure.
func Enter() error {
	// The cgroup namespace and the capability bounds belong to one thread, whose
	// state the exec at the end makes that of the process.
	runtime.LockOSThread()
	var spec Spec
	if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return err
	}
	for _, step := range []func(Spec) error{enterRoot, mountKernel, mountDevices, makeLoopNodes, mountCgroups, guardHost, joinNetwork} {
		if err := step(spec); err != nil {
			return err
		}
	}
	// Containers' mounts must reach the kubelet, as under systemd.
	if err := propagate(unix.MS_SHARED); err != nil {
		return err
	}
	// Closing the pipe on standard error tells Boot that all went well.
	if err := unix.Dup3(1, 2, 0); err != nil {
		return err
	}
	return unix.Exec("/proc/self/exe", []string{"init", InitArgument}, os.Environ())
}

func enterRoot(spec Spec) error {
	if err := propagate(unix.MS_PRIVATE); err != nil {
		return err
	}
	if err := os.Chdir(spec.Root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return os.NewSyscallError("dropping the host's root", err)
	}
	return os.Chdir("/")
}

func mountKernel(Spec) error {
	return errors.Join(
		mountNew("proc", "/proc", 0, ""),
		mountNew("sysfs", "/sys", unix.MS_RDONLY, ""),
		MountMemory("/run"),
		os.Mkdir("/run/lock", 0o755),
	)
}

func mountDevices(Spec) error {
	if err := MountMemory("/dev"); err != nil {
		return err
	}
	defer unix.Umask(unix.Umask(0))
	var failures []error
	for name, number := range map[string][2]uint32{
		"null": {1, 3}, "zero": {1, 5}, "full": {1, 7}, "random": {1, 8}, "urandom": {1, 9}, "tty": {5, 0},
		"kmsg": {1, 3}, // the kubelet must open it, but the host's log is not its business
	} {
		err := unix.Mknod("/dev/"+name, unix.S_IFCHR|0o666, int(unix.Mkdev(number[0], number[1])))
		failures = append(failures, os.NewSyscallError("mknod "+name, err))
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		failures = append(failures, os.Symlink(target, "/dev/"+name))
	}
	return errors.Join(append(failures,
		mountNew("devpts", "/dev/pts", 0, "newinstance,ptmxmode=0666"),
		mountNew("tmpfs", "/dev/shm", 0, "mode=1777"))...)
}

func mountCgroups(spec Spec) error {
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return os.NewSyscallError("making a cgroup namespace", err)
	}
	if spec.Cgroup.Unified {
		if err := mountNew("cgroup2", cgrouptree.Root, 0, ""); err != nil {
			return err
		}
		return cgrouptree.Vacate(cgrouptree.Root, "init")
	}
	failures := []error{MountMemory(cgrouptree.Root)}
	for _, hierarchy := range spec.Cgroup.Hierarchies {
		options := strings.Join(hierarchy.Controllers, ",")
		name := strings.ReplaceAll(options, "name=", "")
		failures = append(failures, mountNew("cgroup", filepath.Join(cgrouptree.Root, name), 0, options))
		if len(hierarchy.Controllers) > 1 {
			for _, controller := range hierarchy.Controllers {
				failures = append(failures, os.Symlink(name, filepath.Join(cgrouptree.Root, controller)))
			}
		}
	}
	return errors.Join(failures...)
}

// guardHost takes away the usual ways in which root changes the whole machine.
func guardHost(Spec) error {
	bootID, err := os.ReadFile("/proc/sys/kernel/random/uuid")
	failures := []error{
		err,
		bind("/proc/sys/net", "/proc/sys/net", 0),
		bind("/proc/sys", "/proc/sys", unix.MS_REC),
		bind("", "/proc/sys", unix.MS_REMOUNT|unix.MS_RDONLY),
		cover("/proc/sysrq-trigger", ""),
		cover("/proc/sys/kernel/random/boot_id", strings.TrimSpace(string(bootID))),
	}
	for name, value := range kubeletSysctls {
		failures = append(failures, cover("/proc/sys/"+name, value))
	}
	if id, err := os.ReadFile("/etc/machine-id"); err == nil {
		failures = append(failures, cover("/sys/class/dmi/id/product_uuid", strings.TrimSpace(string(id))))
	}
	for _, capability := range []uintptr{unix.CAP_SYS_MODULE, unix.CAP_SYS_TIME} {
		failures = append(failures, os.NewSyscallError("dropping a capability", unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)))
	}
	return errors.Join(failures...)
}

// cover hides a kernel file, if there is one, behind a read-only one.
func cover(target, line string) error {
	if _, err := os.Stat(target); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	source := filepath.Join("/run/covers", filepath.Base(target))
	if err := errors.Join(os.MkdirAll(filepath.Dir(source), 0o755), os.WriteFile(source, []byte(line+"\n"), 0o444)); err != nil {
		return err
	}
	// The mount keeps it. By name it would be a file that differs at each boot.
	return errors.Join(bindReadOnly(source, target), os.Remove(source))
}
