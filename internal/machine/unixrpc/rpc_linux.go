package unixrpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"
)

const maxFiles = 3

// ErrUnreachable marks a call that got no answer, as opposed to a refusal.
var ErrUnreachable = errors.New("no answer")

type answer[T any] struct {
	Value T      `json:"value"`
	Error string `json:"error,omitempty"`
}

// Call sends a request and waits for the answer.
func Call[Response, Request any](ctx context.Context, socket string, request Request, files ...*os.File) (Response, error) {
	response, line, err := Hold[Response](ctx, socket, request, files...)
	if err == nil {
		_ = line.Close()
	}
	return response, err
}

// Hold is Call, but the handler's context lasts until the returned line is closed.
func Hold[Response, Request any](ctx context.Context, socket string, request Request, files ...*os.File) (Response, io.Closer, error) {
	var got answer[Response]
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err == nil {
		stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
		defer stop()
		if err = send(conn.(*net.UnixConn), request, files); err == nil {
			err = json.NewDecoder(conn).Decode(&got)
		}
		if err == nil && got.Error == "" {
			return got.Value, conn, nil
		}
		_ = conn.Close()
	}
	switch {
	case got.Error != "":
		err = errors.New(got.Error)
	case ctx.Err() != nil:
		err = ctx.Err()
	default:
		err = fmt.Errorf("%w from %s: %w", ErrUnreachable, socket, err)
	}
	return got.Value, nil, err
}

func send[Request any](conn *net.UnixConn, request Request, files []*os.File) error {
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, rights, nil)
	runtime.KeepAlive(files)
	if err != nil {
		return err
	}
	return json.NewEncoder(conn).Encode(request)
}

// Handler answers a request. The files are closed when it returns.
type Handler[Request, Response any] func(ctx context.Context, request Request, files []*os.File) (Response, error)

// Serve answers requests until the listener is closed.
func Serve[Request, Response any](listener net.Listener, handle Handler[Request, Response]) {
	Accept(listener, func(conn net.Conn) { serve(conn.(*net.UnixConn), handle) })
}

// Accept gives each connection a goroutine, until the listener is closed.
func Accept(listener net.Listener, use func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(10 * time.Millisecond) // out of descriptors, until a call ends
		default:
			go use(conn)
		}
	}
}

func serve[Request, Response any](conn *net.UnixConn, handle Handler[Request, Response]) {
	defer func() { _ = conn.Close() }()
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()

	var reply answer[Response]
	var request Request
	files, err := receiveFiles(conn)
	if err == nil {
		err = json.NewDecoder(conn).Decode(&request)
	}
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		hangUp()
	}()
	if err == nil {
		reply.Value, err = handle.survive(ctx, request, files)
	}
	for _, file := range files {
		_ = file.Close()
	}
	if err != nil {
		reply.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(reply) // fails only if nobody is left to tell
	<-ctx.Done()
}

// survive keeps one caller's bad luck from ending a server that others share.
func (h Handler[Request, Response]) survive(ctx context.Context, request Request, files []*os.File) (_ Response, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return h(ctx, request, files)
}

func receiveFiles(conn *net.UnixConn) ([]*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	files := make([]*os.File, len(fds))
	for i, fd := range fds {
		files[i] = os.NewFile(uintptr(fd), "received")
	}
	return files, err
}

// Listen makes a socket that only the given user and root can call, and
// returns it as a file for a child process to serve.
func Listen(socket string, uid int) (*os.File, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	defer func() { _ = listener.Close() }()
	if err := errors.Join(os.Chmod(socket, 0o600), os.Chown(socket, uid, -1)); err != nil {
		return nil, err
	}
	return listener.File()
}

// Inherit takes over a listener that the parent process passed down.
func Inherit(fd uintptr) (net.Listener, error) {
	file := os.NewFile(fd, "listener")
	defer func() { _ = file.Close() }()
	return net.FileListener(file)
}
