package residue

// T is the part of testing.TB that Check uses. GinkgoT() has it too.
type T interface {
	Helper()
	Cleanup(func())
	Setenv(key, value string)
	Errorf(format string, args ...any)
}

// Check fails the test, when it ends, if the programs that it has started since
// leave a process, a listening socket, a mount or a temporary file that no rule
// tolerates. Call it first, so that the test's other cleanups run before it.
//
// It needs no root, and ignores the rest of the machine. For that it makes the
// test's process adopt orphans, and points TMPDIR at a new folder, the only one
// in which it looks for files and mounts. So the test must not be parallel.
//
// On other systems than Linux it fails the test, since it cannot look.
func Check(t T, tolerated ...Rule) {
	t.Helper()
	finish, err := watchDescendants(t)
	if err != nil {
		t.Errorf("cannot look for residue: %v", err)
		return
	}
	t.Cleanup(func() {
		t.Helper()
		left, err := finish(tolerated)
		if len(left) > 0 {
			t.Errorf("the test left residue:\n%s", table(left))
		}
		if err != nil {
			t.Errorf("cannot look for residue: %v", err)
		}
	})
}
