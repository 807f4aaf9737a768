package trace

import (
	"maps"

	"golang.org/x/sys/unix"
)

// call is a system call that has not begun yet: the kernel's struct seccomp_notif.
type call struct {
	id     uint64
	tid    int32
	_      uint32
	number int32
	_      [12]byte
	args   [6]uint64
}

// change is what a call will do if it succeeds. It is zero for a call that changes nothing.
type change struct {
	// what and path are the step's Call and Path, and from is a rename's source.
	what, path, from string
	// fresh means that nothing has the path yet, and size is that of a file to be written.
	fresh bool
	size  int64
	// routine means that the call fails for no reason but its folder or its disk.
	routine bool
	// counts means that the call returns how much it wrote.
	counts bool
	// syncs means that it syncs, and syncsWrites that it opens a file whose every write does.
	syncs, syncsWrites bool
}

// decoder says what a system call is about to change. It has one of the two functions.
type decoder struct {
	// file is for calls that WatchFiles needs too.
	file, other func(call) change
	// only, if set, lets the filter pass the rest of the calls with this number.
	only *argumentTest
	// mayWait means that the call can block, unless it changes a file.
	mayWait bool
}

// argumentTest is a BPF jump on the low half of an argument.
type argumentTest struct {
	index int
	jump  uint16
	value uint32
}

var decoders = func() map[int32]decoder {
	all := map[int32]decoder{
		unix.SYS_OPENAT:    opens(inFolder(0), 2),
		unix.SYS_OPENAT2:   {mayWait: true, file: func(c call) change { return c.open(inFolder(0), c.word(c.args[2])) }},
		unix.SYS_MKDIRAT:   makes("mkdir", inFolder(0)),
		unix.SYS_MKNODAT:   makes("create", inFolder(0)),
		unix.SYS_SYMLINKAT: makes("link", inFolder(1)),
		unix.SYS_LINKAT:    makes("link", inFolder(2)),
		unix.SYS_UNLINKAT:  removes(inFolder(0)),
		unix.SYS_RENAMEAT:  renames(inFolder(0), inFolder(2)),
		unix.SYS_RENAMEAT2: renames(inFolder(0), inFolder(2)),
		unix.SYS_TRUNCATE:  truncates(named(0).followed()),
		unix.SYS_FTRUNCATE: truncates(opened(0)),
		unix.SYS_FCHMOD:    setsMode(opened(0), 1),
		unix.SYS_FCHMODAT:  setsMode(inFolder(0).followed(), 2),
		unix.SYS_FCHMODAT2: setsMode(inFolder(0).followedUnless(3), 2),
		unix.SYS_FCHOWN:    setsOwner(opened(0), 1),
		unix.SYS_FCHOWNAT:  setsOwner(inFolder(0).followedUnless(4), 2),

		unix.SYS_WRITE:           {mayWait: true, other: call.write},
		unix.SYS_PWRITE64:        {other: call.write},
		unix.SYS_WRITEV:          copiesTo(0),
		unix.SYS_PWRITEV:         copiesTo(0),
		unix.SYS_PWRITEV2:        copiesTo(0),
		unix.SYS_SENDFILE:        copiesTo(0),
		unix.SYS_SPLICE:          copiesTo(2),
		unix.SYS_COPY_FILE_RANGE: copiesTo(2),
		unix.SYS_FALLOCATE:       {other: call.fill},
		unix.SYS_IOCTL:           {mayWait: true, other: call.clone, only: &argumentTest{1, unix.BPF_JEQ, unix.FICLONE}},

		unix.SYS_SYNC:      syncs,
		unix.SYS_SYNCFS:    syncs,
		unix.SYS_FSYNC:     syncs,
		unix.SYS_FDATASYNC: syncs,
		unix.SYS_MSYNC:     syncs,

		unix.SYS_MOUNT:      mounts("mount", named(1)),
		unix.SYS_MOVE_MOUNT: mounts("mount", inFolder(2)),
		unix.SYS_UMOUNT2:    mounts("unmount", named(0)),

		unix.SYS_BIND:       {other: call.bind},
		unix.SYS_CONNECT:    {mayWait: true, other: call.connect},
		unix.SYS_SENDTO:     {mayWait: true, other: func(c call) change { return c.send(c.args[1]) }},
		unix.SYS_SENDMSG:    {mayWait: true, other: call.sendMessage},
		unix.SYS_SETSOCKOPT: {other: call.replaceTable, only: &argumentTest{2, unix.BPF_JEQ, replaceTableOption}},

		unix.SYS_SHMGET: makesIPC("shared-memory", 2),
		unix.SYS_SEMGET: makesIPC("semaphores", 2),
		unix.SYS_MSGGET: makesIPC("message-queue", 1),
		unix.SYS_SHMCTL: removesIPC("shared-memory", 1),
		unix.SYS_SEMCTL: removesIPC("semaphores", 2),
		unix.SYS_MSGCTL: removesIPC("message-queue", 1),

		unix.SYS_KILL:              {other: func(c call) change { return c.signal(int(int32(c.args[0]))) }},
		unix.SYS_PIDFD_SEND_SIGNAL: {other: func(c call) change { return c.signal(c.pidOfDescriptor()) }},
	}
	maps.Copy(all, olderCalls)
	return all
}()

func (c call) change() change {
	d := decoders[c.number]
	if d.file != nil {
		return d.file(c)
	}
	return d.other(c)
}

// neverWaits reports whether it is a filtered call whose caller need not expect a
// signal to interrupt it. A write to a pipe counts, since a full one is rare.
func (c call) neverWaits() bool {
	d, filtered := decoders[c.number]
	if !filtered || !d.mayWait {
		return filtered
	}
	what := c.change().what
	return what != "" && what != "connect"
}
