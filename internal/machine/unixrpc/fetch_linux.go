package unixrpc

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// Fetch returns the open file that a handler passes to Deliver. call must send
// the given file with its request.
func Fetch(call func(mailbox *os.File) error) (*os.File, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "mailbox"), os.NewFile(uintptr(pair[1]), "mailbox")
	defer func() { _ = ours.Close() }()
	if err := errors.Join(call(theirs), theirs.Close()); err != nil {
		return nil, err
	}
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	files, err := receiveFiles(conn.(*net.UnixConn))
	if len(files) == 0 {
		return nil, errors.Join(errors.New("no file was delivered"), err)
	}
	return files[0], nil
}

// Deliver gives the caller of Fetch a copy of an open file.
func Deliver(mailbox, file *os.File) error {
	return os.NewSyscallError("sendmsg", unix.Sendmsg(int(mailbox.Fd()), []byte{0}, unix.UnixRights(int(file.Fd())), nil, unix.MSG_NOSIGNAL))
}
