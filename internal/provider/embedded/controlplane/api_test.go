package controlplane

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// madeUpServer answers each GET from a table, and records each DELETE. It
// demands a certificate of the authority, as the API server does.
func madeUpServer(t *testing.T, objects map[string]string) (api *API, deleted *[]string) {
	authority, err := NewAuthority("test")
	if err != nil {
		t.Fatal(err)
	}
	serving, servingErr := authority.Server("127.0.0.1")
	user, userErr := authority.Client("admin", AdminGroup)
	pair, pairErr := tls.X509KeyPair(serving.Certificate, serving.Key)

	deleted = new([]string)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			*deleted = append(*deleted, r.URL.Path)
		}
		if objects[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, objects[r.URL.Path])
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AppendCertsFromPEM(authority.Certificate)
	server.StartTLS()
	t.Cleanup(server.Close)
	api, err = NewAPI(server.URL, authority, user)
	if err := errors.Join(err, servingErr, userErr, pairErr); err != nil {
		t.Fatal(err)
	}
	return api, deleted
}

func TestNodeReady(t *testing.T) {
	const ready = `"status": {"nodeInfo": {"machineID": "new"}, "conditions": [{"type": "Ready", "status": "True"}]}`
	api, _ := madeUpServer(t, map[string]string{
		nodesPath + "claimed":  `{"spec": {"taints": [{"key": "example.com/claimed"}]}, ` + ready + `}`,
		nodesPath + "tainted":  `{"spec": {"taints": [{"key": "node.kubernetes.io/not-ready"}]}, ` + ready + `}`,
		nodesPath + "replaced": `{` + strings.Replace(ready, "new", "old", 1) + `}`,
		nodesPath + "starting": `{` + strings.Replace(ready, `"True"`, `"False", "message": "no network"`, 1) + `}`,
	})
	if err := api.NodeReady(t.Context(), "claimed", "new"); err != nil {
		t.Error(err)
	}
	for name, want := range map[string]string{"tainted": "not-ready", "replaced": "another machine", "starting": "no network", "absent": "not found"} {
		if err := api.NodeReady(t.Context(), name, "new"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want an error with %q, got %v", name, want, err)
		}
	}
}

func TestForgetNodeLeavesOtherNodesRequests(t *testing.T) {
	api, deleted := madeUpServer(t, map[string]string{
		"/api/v1/pods": `{"items": [{"metadata": {"namespace": "n", "name": "p"}}]}`,
		requestsPath: `{"items": [
			{"metadata": {"name": "first"}, "spec": {"username": "system:bootstrap:a"}},
			{"metadata": {"name": "renewal"}, "spec": {"username": "system:node:a"}},
			{"metadata": {"name": "other"}, "spec": {"username": "system:node:ab"}}]}`,
	})
	want := []string{nodesPath + "a", "/api/v1/namespaces/n/pods/p", requestsPath + "/first", requestsPath + "/renewal"}
	if err := api.ForgetNode(t.Context(), "a"); err != nil || !slices.Equal(*deleted, want) {
		t.Fatalf("want %v, got %v, %v", want, *deleted, err)
	}
}

func TestDiscoveryGrowsOnlyByAResourceThatWasNotThere(t *testing.T) {
	objects := map[string]string{}
	api, _ := madeUpServer(t, objects)
	discovery := Discovery{API: api}
	const one, two = `{"resource": "ones"}`, `{"resource": "twos"}`
	for i, look := range []struct {
		resources string
		want      bool
	}{{one, true}, {one, false}, {one + "," + two, true}, {one, false}, {two, true}} {
		objects["/apis"] = `{"items": [{"metadata": {"name": "example.com"}, "versions": [{"resources": [` + look.resources + `]}]}]}`
		if grew, err := discovery.Grew(t.Context()); grew != look.want || err != nil {
			t.Errorf("look %d: got %t, %v", i, grew, err)
		}
	}
}
