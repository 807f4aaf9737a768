package trace

import "golang.org/x/sys/unix"

// olderChangingCalls are those that newer architectures never had.
var olderChangingCalls = map[uint64][]pathArgument{
	unix.SYS_OPEN:    {{none, 0, 1}},
	unix.SYS_CREAT:   {{none, 0, none}},
	unix.SYS_MKDIR:   {{none, 0, none}},
	unix.SYS_MKNOD:   {{none, 0, none}},
	unix.SYS_RMDIR:   {{none, 0, none}},
	unix.SYS_UNLINK:  {{none, 0, none}},
	unix.SYS_CHMOD:   {{none, 0, none}},
	unix.SYS_SYMLINK: {{none, 1, none}},
	unix.SYS_LINK:    {{none, 1, none}},
	unix.SYS_RENAME:  {{none, 0, none}, {none, 1, none}},
}
