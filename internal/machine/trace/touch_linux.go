package trace

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// none stands for an argument that a system call does not have.
const none = -1

// pathArgument says which arguments of a system call name a file that it may
// change, the folder that the name starts from, and open's flags.
type pathArgument struct{ folder, path, flags int }

var changingCalls = map[uint64][]pathArgument{
	unix.SYS_OPENAT:    {{0, 1, 2}},
	unix.SYS_OPENAT2:   {{0, 1, none}},
	unix.SYS_TRUNCATE:  {{none, 0, none}},
	unix.SYS_MKDIRAT:   {{0, 1, none}},
	unix.SYS_MKNODAT:   {{0, 1, none}},
	unix.SYS_UNLINKAT:  {{0, 1, none}},
	unix.SYS_FCHMODAT:  {{0, 1, none}},
	unix.SYS_FCHMODAT2: {{0, 1, none}},
	unix.SYS_SYMLINKAT: {{1, 2, none}},
	unix.SYS_LINKAT:    {{2, 3, none}},
	unix.SYS_RENAMEAT:  {{0, 1, none}, {2, 3, none}},
	unix.SYS_RENAMEAT2: {{0, 1, none}, {2, 3, none}},
}

// syscallInfo is the kernel's struct ptrace_syscall_info, as it is on entry to a call.
type syscallInfo struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
}

// noteTouch takes a digest of each file that a system call is about to change.
// Two snapshots could not tell the command's writes from those of the daemons beside it.
func (r *run) noteTouch(tid int) error {
	var call syscallInfo
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(tid), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if errno != 0 {
		return fmt.Errorf("reading a system call, which needs Linux 5.3: %w", errno)
	}
	if call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return nil
	}
	for _, argument := range slices.Concat(changingCalls[call.number], olderChangingCalls[call.number]) {
		if argument.flags != none && call.args[argument.flags]&(unix.O_WRONLY|unix.O_RDWR|unix.O_CREAT|unix.O_TRUNC) == 0 {
			continue
		}
		path := pathOf(tid, call, argument)
		if err := r.touch(path); err != nil {
			return err
		}
		if target, err := filepath.EvalSymlinks(path); err == nil && isStored(path) {
			if err := r.touch(target); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) touch(path string) (err error) {
	if _, known := r.touched[path]; !known && isStored(path) {
		r.touched[path], err = digest(path)
	}
	return err
}

// isStored leaves out the kernel's own files.
func isStored(path string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return filepath.IsAbs(path) && top != "proc" && top != "sys" && (top != "dev" || strings.HasPrefix(path, "/dev/shm/"))
}

// pathOf is empty where the call itself will fail, for a bad address or descriptor.
func pathOf(tid int, call syscallInfo, argument pathArgument) string {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", tid))
	if err != nil {
		return ""
	}
	defer func() { _ = memory.Close() }()
	buffer := make([]byte, unix.PathMax)
	n, _ := memory.ReadAt(buffer, int64(call.args[argument.path])) // The next page may be unmapped.
	name, _, whole := bytes.Cut(buffer[:n], []byte{0})
	if !whole {
		return ""
	}

	base := "cwd"
	if bytes.HasPrefix(name, []byte("/")) {
		base = "root"
	} else if argument.folder != none && int32(call.args[argument.folder]) != unix.AT_FDCWD {
		base = fmt.Sprintf("fd/%d", int32(call.args[argument.folder]))
	}
	folder, err := os.Readlink(fmt.Sprintf("/proc/%d/%s", tid, base))
	if err != nil {
		return ""
	}
	return filepath.Join(folder, string(name))
}

func (r *run) listChanges() error {
	for _, path := range slices.Sorted(maps.Keys(r.touched)) {
		before := r.touched[path]
		after, err := digest(path)
		if err != nil {
			return err
		}
		change := Change{Path: path, What: "changed", Folder: strings.HasPrefix(after, "d")}
		switch {
		case after == before:
			continue
		case before == "":
			change.What = "created"
		case after == "":
			change.What = "removed"
		}
		r.record.Changes = append(r.record.Changes, change)
	}
	return nil
}
