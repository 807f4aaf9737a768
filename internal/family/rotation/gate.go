package rotation

import (
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// gate is the reaper's way to the API server. It can hold a request, so that a
// kill lands at an exact point, and the reaper needs no credentials on disk.
type gate struct {
	// url has a random path: the port is open to the machine's other users.
	url    string
	server *http.Server
	// holding keeps writes to pods from ever reaching the API; held says that one came.
	holding, held atomic.Bool
}

func openGate(config *rest.Config) (*gate, error) {
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	forward := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	secret := "/" + rand.Text()
	g := &gate{url: "http://" + listener.Addr().String() + secret}
	g.server = &http.Server{Handler: http.StripPrefix(secret, g.holdOr(forward)), ReadHeaderTimeout: time.Minute}
	go func() { _ = g.server.Serve(listener) }()
	return g, nil
}

func (g *gate) holdOr(forward http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.holding.Load() || r.Method == http.MethodGet || !strings.Contains(r.URL.Path, "/pods/") {
			forward.ServeHTTP(w, r)
			return
		}
		// The server notices a client's death only once the body is read.
		_, _ = io.Copy(io.Discard, r.Body)
		g.held.Store(true)
		<-r.Context().Done()
	})
}
