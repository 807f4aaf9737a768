package trace

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// none stands for an argument that a system call does not have.
	none        = -1
	maxSymlinks = 40
	// usualName is how much of a name is read at first.
	usualName = 256
)

// place says which arguments of a system call name a file: a descriptor, a name
// that starts from it, and flags that may hold AT_SYMLINK_NOFOLLOW.
type place struct {
	descriptor, name, flags int
	follow                  bool
}

func named(name int) place        { return place{descriptor: none, name: name, flags: none} }
func inFolder(folder int) place   { return place{descriptor: folder, name: folder + 1, flags: none} }
func opened(descriptor int) place { return place{descriptor: descriptor, name: none, flags: none} }

func (p place) followed() place { return p.followedUnless(none) }

func (p place) followedUnless(flags int) place {
	p.follow, p.flags = true, flags
	return p
}

// file is how a file is before a call. The path is empty for the kernel's own
// files, and where the call will fail for a bad address, descriptor or folder.
type file struct {
	path   string
	exists bool
	unix.Stat_t
}

func (f file) is(kind uint32) bool { return f.exists && f.Mode&unix.S_IFMT == kind }

// isStored leaves out the kernel's own files.
func isStored(name string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	return path.IsAbs(name) && top != "proc" && top != "sys" && (top != "dev" || strings.HasPrefix(name, "/dev/shm/"))
}

func isPipe(descriptorName string) bool { return strings.HasPrefix(descriptorName, "pipe:") }

func (c call) find(p place) file {
	name, from := "", "cwd"
	if p.name != none {
		name = c.text(c.args[p.name])
	}
	if p.descriptor != none && int32(c.args[p.descriptor]) != unix.AT_FDCWD {
		if name == "" {
			return c.openFile(c.args[p.descriptor], c.descriptorName(c.args[p.descriptor]))
		}
		from = descriptorEntry(c.args[p.descriptor])
	}
	follow := p.follow && (p.flags == none || c.args[p.flags]&unix.AT_SYMLINK_NOFOLLOW == 0)
	return c.resolve(c.inProc(from), name, follow)
}

// resolve looks through /proc, since the caller may have a root and mounts of its own.
func (c call) resolve(from, name string, follow bool) file {
	for range maxSymlinks {
		// glibc and runc name an open file in this way.
		if number, err := strconv.ParseUint(strings.TrimPrefix(name, "/proc/self/fd/"), 10, 31); err == nil && path.IsAbs(name) {
			return c.openFile(number, c.descriptorName(number))
		}
		if path.IsAbs(name) {
			from = c.inProc("root")
		}
		folder, base := path.Split(strings.TrimRight(name, "/"))
		from += "/" + folder
		parent, err := unix.Open(from, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			break
		}
		f := file{path: path.Join(readLink("/proc/self/fd/"+strconv.Itoa(parent)), base)}
		err = unix.Fstatat(parent, cmp.Or(base, "."), &f.Stat_t, unix.AT_SYMLINK_NOFOLLOW)
		f.exists = err == nil
		_ = unix.Close(parent)
		if name == "" || !isStored(f.path) || errors.Is(err, unix.ENAMETOOLONG) {
			break
		}
		if !follow || !f.is(unix.S_IFLNK) {
			return f
		}
		name = readLink(from + base)
	}
	return file{}
}

// openFile leaves out a file that has lost its name, since it does not outlive its users.
func (c call) openFile(descriptor uint64, name string) file {
	f := file{path: name, exists: true}
	if !isStored(name) || unix.Stat(c.inProc(descriptorEntry(descriptor)), &f.Stat_t) != nil || f.Nlink == 0 {
		return file{}
	}
	return f
}

func (c call) inProc(entry string) string { return "/proc/" + strconv.Itoa(int(c.tid)) + "/" + entry }

func descriptorEntry(descriptor uint64) string { return "fd/" + strconv.Itoa(int(int32(descriptor))) }

func (c call) descriptorName(descriptor uint64) string {
	return readLink(c.inProc(descriptorEntry(descriptor)))
}

func readLink(link string) string {
	var target [unix.PathMax]byte
	n, _ := unix.Readlink(link, target[:])
	return string(target[:max(n, 0)])
}

// memory is short where the caller's memory ends.
func (c call) memory(address uint64, size int) []byte {
	data := make([]byte, size)
	local := []unix.Iovec{{Base: &data[0], Len: uint64(size)}}
	n, _ := unix.ProcessVMReadv(int(c.tid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	return data[:max(n, 0)]
}

func (c call) word(address uint64) uint64 {
	if data := c.memory(address, 8); len(data) == 8 {
		return binary.NativeEndian.Uint64(data)
	}
	return 0
}

func (c call) text(address uint64) string {
	for _, size := range []int{usualName, unix.PathMax} {
		if text, _, whole := bytes.Cut(c.memory(address, size), []byte{0}); whole {
			return string(text)
		}
	}
	return ""
}
