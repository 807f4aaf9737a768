package relay

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
)

func TestConnectionsStayApartAndEndWithTheLink(t *testing.T) {
	g := NewWithT(t)
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	defer echo.Close()
	ours, theirs := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- Serve(theirs) }()
	address, err := Connect(ours, echo.Listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())

	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	post := func(body []byte) ([]byte, error) {
		response, err := client.Post("http://"+address, "", bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		defer func() { _ = response.Body.Close() }()
		return io.ReadAll(response.Body)
	}
	var calls errgroup.Group
	answers := make([][]byte, 20)
	for i := range answers {
		calls.Go(func() (err error) {
			answers[i], err = post(bytes.Repeat([]byte{byte(i)}, i<<15))
			return err
		})
	}
	g.Expect(calls.Wait()).To(Succeed())
	for i, answer := range answers {
		g.Expect(bytes.Equal(answer, bytes.Repeat([]byte{byte(i)}, i<<15))).To(BeTrue(), "answer %d", i)
	}

	echo.Close()
	g.Expect(post(nil)).Error().To(HaveOccurred(), "with nothing behind it")
	g.Expect(ours.Close()).To(Succeed())
	g.Expect(<-served).To(MatchError(net.ErrClosed))
}
