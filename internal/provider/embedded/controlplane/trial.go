package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
)

// DNSAddress is that of the Service "kube-dns".
var DNSAddress = netip.MustParseAddr("10.96.0.10")

const (
	frontProxyUser = "front-proxy-client"

	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted, Panic]
rules:
- level: Metadata
  verbs: [create, update, patch, delete, deletecollection]
`
	// With no cache, a Service is found as soon as it exists.
	corefileFormat = `cluster.local in-addr.arpa ip6.arpa {
	errors
	kubernetes {
		kubeconfig %q
		pods insecure
	}
}
`
)

// PrepareTrial adds what a trial's cluster has beyond others: aggregated APIs,
// an audit log, and CoreDNS's settings.
func (p *Plane) PrepareTrial() error {
	frontProxy, err := NewAuthority("front-proxy")
	if err != nil {
		return err
	}
	client, clientErr := frontProxy.Client(frontProxyUser)
	dns, dnsErr := p.Authority.Kubeconfig(LocalURL, "system:coredns", AdminGroup)
	p.trialArgs = []string{
		"--requestheader-client-ca-file=" + p.file("front-proxy-ca.crt"),
		"--requestheader-allowed-names=" + frontProxyUser,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + p.file("front-proxy.crt"),
		"--proxy-client-key-file=" + p.file("front-proxy.key"),
		// A webhook can then be called as soon as its pod is Ready, and not only after kube-proxy's next sync.
		"--enable-aggregator-routing",
		"--audit-policy-file=" + p.file("audit-policy.yaml"),
		"--audit-log-path=" + p.AuditLog(),
		// In megabytes. A reader would not follow a rotation, and older releases cannot turn that off.
		"--audit-log-maxsize=1000000",
	}
	return errors.Join(clientErr, dnsErr, p.write(map[string][]byte{
		"front-proxy-ca.crt": frontProxy.Certificate, "front-proxy.crt": client.Certificate, "front-proxy.key": client.Key,
		"audit-policy.yaml": []byte(auditPolicy),
		"coredns.conf":      dns, "Corefile": fmt.Appendf(nil, corefileFormat, p.file("coredns.conf")),
	}))
}

// AuditLog is the path of the API server's log of writes.
func (p *Plane) AuditLog() string { return p.file("audit.log") }

// CoreDNSArgs are CoreDNS's arguments.
func (p *Plane) CoreDNSArgs() []string { return []string{"-conf=" + p.file("Corefile")} }

// GarbageCollectorArgs are those of a kube-controller-manager that does nothing else.
func (p *Plane) GarbageCollectorArgs() []string {
	return append([]string{"--kubeconfig=" + p.file("manager.conf"), "--controllers=garbage-collector-controller"}, clientArgs...)
}

const (
	dnsPorts         = `[{"name": "dns", "port": 53, "protocol": "UDP"}, {"name": "dns-tcp", "port": 53, "protocol": "TCP"}]`
	dnsServiceFormat = `{"metadata": {"name": "kube-dns", "labels": {"k8s-app": "kube-dns"}}, "spec": {"clusterIP": "%s", "ports": ` + dnsPorts + `}}`
	dnsSliceFormat   = `{"metadata": {"name": "kube-dns", "labels": {"kubernetes.io/service-name": "kube-dns"}},
		"addressType": "IPv4", "endpoints": [{"addresses": ["%s"]}], "ports": ` + dnsPorts + `}`
)

// PublishDNS makes the Service "kube-dns", which leads to the control plane's address.
func (a *API) PublishDNS(ctx context.Context) error {
	_, err := a.call(ctx, http.MethodPost, "/api/v1/namespaces/kube-system/services", fmt.Sprintf(dnsServiceFormat, DNSAddress))
	if err == nil {
		_, err = a.call(ctx, http.MethodPost, "/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices", fmt.Sprintf(dnsSliceFormat, Address.Addr()))
	}
	return err
}

// NodeRegistered returns nil once a Node exists.
func (a *API) NodeRegistered(ctx context.Context, name string) error {
	_, err := a.call(ctx, http.MethodGet, nodesPath+name, "")
	return err
}
