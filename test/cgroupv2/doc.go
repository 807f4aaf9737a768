// Package cgroupv2 checks the embedded provider, and a requirement of each family, on cgroup v2, whatever the host
// has. It boots Debian's kernel under QEMU, with no network, and runs its own
// test binary there: once beneath a bare init and once beneath systemd.
//
//	make test-cgroup-v2
//
// The host must be an amd64 Debian with qemu-system-x86 and systemd installed,
// since the guest borrows its /usr.
package cgroupv2
