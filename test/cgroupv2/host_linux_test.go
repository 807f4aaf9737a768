package cgroupv2

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
)

// The guest's caps.
const (
	guestMemory = "10G"
	guestTime   = time.Hour
)

//go:embed initramfs.sh
var initramfsScript string

func TestUnderQEMU(t *testing.T) {
	if os.Getenv("AFTERMATH_CONTRACT") != "1" {
		t.Skip("boots a virtual machine: run make test-cgroup-v2")
	}
	g := NewWithT(t)
	qemu, err := exec.LookPath("qemu-system-x86_64")
	g.Expect(err).NotTo(HaveOccurred(), "install qemu-system-x86")
	g.Expect("/usr/lib/systemd/systemd").To(BeARegularFile(), "install systemd")
	store, err := programs.NewStore(programs.Options{Progress: os.Stderr})
	g.Expect(err).NotTo(HaveOccurred())
	dir := prepareGuest(t, store)

	for _, manager := range []string{"systemd", "bare"} {
		t.Run(manager, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), guestTime)
			defer cancel()
			args := []string{
				"-nodefaults", "-no-reboot", "-nic", "none", "-display", "none", "-serial", "stdio",
				"-accel", "tcg", "-smp", "2", "-m", guestMemory, "-kernel", "kernel", "-initrd", "initramfs",
				// Unless it trusts the TSC, the kernel asks an emulated device for the time.
				"-append", "console=ttyS0 quiet panic=-1 mitigations=off tsc=reliable cgroup_no_v1=all manager=" + manager,
			}
			for tag, path := range map[string]string{"usr": "/usr", "test": ".", "cache": "cache"} {
				args = append(args, "-virtfs", fmt.Sprintf("local,path=%s,mount_tag=%s,security_model=none,readonly=on,multidevs=remap", path, tag))
			}
			var console bytes.Buffer
			guest := exec.CommandContext(ctx, qemu, args...)
			guest.Dir, guest.Stdout, guest.Stderr = dir, io.MultiWriter(&console, os.Stdout), os.Stderr
			guest.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
			NewWithT(t).Expect(guest.Run()).To(Succeed())
			for _, test := range []string{"TestInGuest", "TestSpecsInGuest"} {
				if !bytes.Contains(console.Bytes(), []byte("--- PASS: "+test)) {
					t.Errorf("%s did not pass", test)
				}
			}
		})
	}
}

// prepareGuest fills the cache, and returns a folder with the rest of what the guest needs.
func prepareGuest(t *testing.T, store *programs.Store) string {
	g, dir := NewWithT(t), t.TempDir()
	// The guest takes only the controllers' manifests from there. In the cache, no program needs hashing.
	prebuilt := filepath.Join(dir, "prebuilt")
	g.Expect(store.Export(t.Context(), prebuilt)).Error().NotTo(HaveOccurred())
	g.Expect(os.RemoveAll(filepath.Join(prebuilt, programs.Linux().String()))).To(Succeed())
	g.Expect(images.Workload(t.Context(), store, programs.Linux())).Error().NotTo(HaveOccurred())
	busybox, err := store.Get(t.Context(), programs.Busybox, programs.Linux())
	g.Expect(err).NotTo(HaveOccurred())
	debian, err := store.Cached(t.Context(), "debian-kernel", []string{initramfsScript, busybox.SHA256}, func(dir string) error {
		return shell(t.Context(), dir, initramfsScript, busybox.Path)
	})
	g.Expect(err).NotTo(HaveOccurred())
	self, err := os.Executable()
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(shell(t.Context(), ".", `install init.sh "$1/init"; cp -a ../../bin/aftermath /etc/alternatives "$1"`, dir)).To(Succeed())
	// The kernel unpacks one archive after another.
	g.Expect(shell(t.Context(), dir, `cp "$1/kernel" "$1/initramfs" "$2" .; cp "$3" guest.test; ln -s "$4" cache
		echo init | ./busybox cpio -o -H newc >>initramfs`, debian, busybox.Path, self, store.CacheDir())).To(Succeed())
	return dir
}

func shell(ctx context.Context, dir, script string, args ...string) error {
	command := exec.CommandContext(ctx, "sh", append([]string{"-ec", script, "sh"}, args...)...)
	command.Dir, command.Stderr = dir, os.Stderr
	return command.Run()
}
