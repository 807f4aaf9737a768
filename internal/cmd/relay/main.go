// The relay passes connections from a machine's loopback to the suite, over its standard streams.
package main

import (
	"io"
	"log"
	"net"
	"os"

	"github.com/aftermath-e2e/aftermath/internal/machine/relay"
)

func main() {
	link, streams := net.Pipe()
	go func() { _, _ = io.Copy(os.Stdout, streams) }()
	go func() {
		_, _ = io.Copy(streams, os.Stdin)
		os.Exit(0)
	}()
	log.Fatal(relay.Serve(link))
}
