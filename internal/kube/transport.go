package kube

import (
	"net/http"

	"k8s.io/client-go/transport"
)

// OnResponse lets a client see each of the server's answers, also those that it retries.
func OnResponse(see func(*http.Response)) transport.WrapperFunc {
	return func(next http.RoundTripper) http.RoundTripper { return observer{next, see} }
}

type observer struct {
	next http.RoundTripper
	see  func(*http.Response)
}

func (o observer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := o.next.RoundTrip(request)
	if err == nil {
		o.see(response)
	}
	return response, err
}

// WrappedRoundTripper lets client-go cancel a request that has timed out.
func (o observer) WrappedRoundTripper() http.RoundTripper { return o.next }
