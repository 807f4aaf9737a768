package supervisor

import (
	"errors"
	"io"
	"net"
	"time"
)

// forward joins each connection to target. A listener stays in the network
// namespace in which it was made, so this is the one way into a cluster.
func forward(listener net.Listener, target string) {
	for {
		outside, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, until a connection ends
			continue
		}
		go func() {
			defer func() { _ = outside.Close() }()
			inside, err := net.Dial("tcp", target)
			if err != nil {
				return
			}
			defer func() { _ = inside.Close() }()
			go func() {
				_, _ = io.Copy(inside, outside)
				_ = inside.(*net.TCPConn).CloseWrite()
			}()
			_, _ = io.Copy(outside, inside)
		}()
	}
}
