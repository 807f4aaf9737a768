package trace

import "golang.org/x/sys/unix"

const nativeArchitecture = unix.AUDIT_ARCH_AARCH64

// olderCalls is empty: arm64 has only the calls that take a folder.
var olderCalls map[int32]decoder

// hideInterruption can do nothing here: arm64 does not let a tracer choose whether a call is repeated.
func hideInterruption(int) {}
