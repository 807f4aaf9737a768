// Package relay carries TCP connections from a machine to the suite, over the
// standard streams of one command. So it needs no route between the two.
package relay

import (
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/moby/spdystream"
)

// Serve is the machine's end. It tells the other end where it listens, and
// passes each connection on until the link closes.
func Serve(link net.Conn) error {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(link, listener.Addr()); err != nil {
		return err
	}
	streams, err := spdystream.NewConnection(link, false)
	if err != nil {
		return err
	}
	go func() {
		streams.Serve(spdystream.NoOpStreamHandler)
		_ = listener.Close()
	}()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		stream, err := streams.CreateStream(http.Header{}, nil, false)
		if err != nil {
			return err
		}
		go splice(conn, stream)
	}
}

// Connect is the suite's end. What connects to the returned address on the
// machine is connected to target here, until the link closes.
func Connect(link net.Conn, target string) (address string, err error) {
	if _, err := fmt.Fscanln(link, &address); err != nil {
		return "", fmt.Errorf("reading the relay's address: %w", err)
	}
	streams, err := spdystream.NewConnection(link, true)
	if err != nil {
		return "", err
	}
	go streams.Serve(func(stream *spdystream.Stream) {
		// A stream drops what comes before its reply, so the reply cannot wait for the dial.
		_ = stream.SendReply(http.Header{}, false)
		go func() {
			if conn, err := net.Dial("tcp", target); err != nil {
				_ = stream.Reset()
			} else {
				splice(conn, stream)
			}
		}()
	})
	return address, nil
}

// splice copies both ways until either side is done.
func splice(conn net.Conn, stream *spdystream.Stream) {
	go func() {
		_, _ = io.Copy(conn, stream)
		_ = conn.Close()
		_, _ = io.Copy(io.Discard, stream) // A stream that is not read holds up others.
	}()
	_, _ = io.Copy(stream, conn)
	_ = stream.Close()
}
