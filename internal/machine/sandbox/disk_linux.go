package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// BinDir is the first folder on a sandbox's PATH.
const BinDir = "/usr/local/bin"

// programDir holds the read-only mounts of the host's files behind installed programs.
const programDir = "/opt/programs"

// systemFolders are shown from the host. All but usr are links on most systems.
var systemFolders = []string{"usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32"}

// hostEtc is the part of /etc that the programs in /usr need. The rest would
// bring the host's secrets, and its own Kubernetes and containerd settings.
var hostEtc = []string{
	"alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "os-release", "debian_version",
	"protocols", "services", "ssl/openssl.cnf", "pki/tls/openssl.cnf", "crypto-policies",
}

// Disk is a sandbox's file system. It lives in memory, and outlasts a reboot.
type Disk struct {
	dir string
	// root resolves no link to outside the disk, whatever a sandbox has put there.
	root *os.Root
	// ext4 is nil for a disk that cannot lose its power.
	ext4 *ext4
	// mounts make again what is mounted on the disk.
	mounts []func() error
}

// NewDisk mounts a disk at dir. The caller must have a mount namespace of its own.
// With realFileSystem it can lose its power.
func NewDisk(dir string, realFileSystem bool) (*Disk, error) {
	disk := &Disk{dir: dir}
	if err := disk.format(realFileSystem); err != nil {
		return nil, errors.Join(fmt.Errorf("making a sandbox's disk: %w", err), disk.Remove())
	}
	return disk, nil
}

// Path returns where the caller sees a file of the disk.
func (d *Disk) Path(name string) string { return filepath.Join(d.dir, "root", name) }

func (d *Disk) format(realFileSystem bool) (err error) {
	if err = MountMemory(d.dir); err == nil && realFileSystem {
		d.ext4, err = newExt4(d.dir)
	}
	if err == nil {
		err = d.mountRoot()
	}
	if err != nil {
		return err
	}
	for _, name := range systemFolders {
		if err := d.showSystemFolder(name); err != nil {
			return err
		}
	}
	for _, name := range []string{"dev", "etc", "home", "mnt", "opt", "proc", "root", "run", "srv", "sys", "tmp", "var/cache", "var/lib", "var/log", "var/tmp"} {
		if err := d.Mkdir(name); err != nil {
			return err
		}
	}
	for _, name := range hostEtc {
		if err := d.copyFromHost(path.Join("/etc", name)); err != nil {
			return err
		}
	}
	return errors.Join(
		d.root.Chmod("tmp", 0o777|fs.ModeSticky),
		d.root.Chmod("var/tmp", 0o777|fs.ModeSticky),
		d.Link("/var/run", "../run"),
		d.Link("/var/lock", "../run/lock"),
		d.Link("/etc/mtab", "../proc/self/mounts"),
		d.Write("/etc/passwd", []byte("root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534:nobody:/:/bin/false\n"), 0o644),
		d.Write("/etc/group", []byte("root:x:0:\nnogroup:x:65534:\n"), 0o644),
		d.Write("/etc/nsswitch.conf", []byte("passwd: files\ngroup: files\nhosts: files\n"), 0o644),
		d.Write("/etc/resolv.conf", []byte("nameserver 127.0.0.1\n"), 0o644),
	)
}

func (d *Disk) mountRoot() (err error) {
	if d.ext4 == nil {
		err = MountMemory(d.Path("/"))
	} else if err = errors.Join(os.MkdirAll(d.stored("root"), 0o755), os.MkdirAll(d.Path("/"), 0o755)); err == nil {
		err = bind(d.stored("root"), d.Path("/"), 0)
	}
	if err == nil {
		d.root, err = os.OpenRoot(d.Path("/"))
	}
	return err
}

// stored names a folder beside the root, on the same storage.
func (d *Disk) stored(name string) string {
	if d.ext4 == nil {
		return filepath.Join(d.dir, name)
	}
	return filepath.Join(d.ext4.mountPoint, name)
}

func (d *Disk) mount(mount func() error) error {
	d.mounts = append(d.mounts, mount)
	return mount()
}

func (d *Disk) showSystemFolder(name string) error {
	lower := "/" + name
	info, err := os.Lstat(lower)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !info.IsDir() {
		return d.copyFromHost(lower)
	}
	upper, work := d.stored("upper/"+name), d.stored("work/"+name)
	if err := errors.Join(os.MkdirAll(upper, 0o755), os.MkdirAll(work, 0o755)); err != nil {
		return err
	}
	return d.mount(func() error {
		return mountNew("overlay", d.Path(name), 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", lower, upper, work))
	})
}

func (d *Disk) copyFromHost(top string) error {
	return filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(name)
			if err != nil {
				return err
			}
			return d.Link(name, target)
		case entry.Type().IsRegular():
			content, err := os.ReadFile(name)
			if err != nil {
				return err
			}
			return d.Write(name, content, 0o644)
		}
		return nil
	})
}

func relative(name string) string { return strings.TrimPrefix(path.Clean(name), "/") }

// Mkdir makes a folder and its parents.
func (d *Disk) Mkdir(name string) error { return d.root.MkdirAll(path.Clean(relative(name)), 0o755) }

// Write makes a file and its folder.
func (d *Disk) Write(name string, content []byte, mode fs.FileMode) error {
	if err := d.Mkdir(path.Dir(name)); err != nil {
		return err
	}
	return d.root.WriteFile(relative(name), content, mode)
}

// Link makes a symbolic link and its folder.
func (d *Disk) Link(name, target string) error {
	if err := d.Mkdir(path.Dir(name)); err != nil {
		return err
	}
	return d.root.Symlink(target, relative(name))
}

// Delete removes a file or a folder of a disk that is not booted.
func (d *Disk) Delete(name string) error { return d.root.RemoveAll(relative(name)) }

// Share shows one of the caller's folders on the disk, read-only.
func (d *Disk) Share(name, source string) error {
	if err := d.Mkdir(name); err != nil {
		return err
	}
	return d.mount(func() error { return bindReadOnly(source, d.Path(name)) })
}

// Install makes a program of the host available as name, without copying it.
// The sandbox may remove or replace name, but cannot write to the host's file.
func (d *Disk) Install(name, source string) error {
	mounted := path.Join(programDir, path.Base(name))
	if err := d.Write(mounted, nil, 0o755); err != nil {
		return err
	}
	if err := d.mount(func() error { return bindReadOnly(source, d.Path(mounted)) }); err != nil {
		return err
	}
	if err := d.Delete(name); err != nil {
		return err
	}
	return d.Link(name, mounted)
}

// Remove discards the disk. It only unmounts, so it cannot delete a shared file.
func (d *Disk) Remove() error {
	if d.root != nil {
		_ = d.root.Close()
	}
	if err := unix.Unmount(d.dir, unix.MNT_DETACH); err != nil {
		return fmt.Errorf("unmounting %s: %w", d.dir, err)
	}
	return os.Remove(d.dir)
}
