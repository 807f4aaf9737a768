package controlplane

import (
	"context"
	"errors"
	"net/http"

	"github.com/aftermath-e2e/aftermath/internal/provider/trialsetup"
)

const frontProxyUser = "front-proxy-client"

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
	}
	for name, value := range trialsetup.APIServerFlags(p.file("audit-policy.yaml"), p.AuditLog()) {
		p.trialArgs = append(p.trialArgs, "--"+name+"="+value)
	}
	return errors.Join(clientErr, dnsErr, p.write(map[string][]byte{
		"front-proxy-ca.crt": frontProxy.Certificate, "front-proxy.crt": client.Certificate, "front-proxy.key": client.Key,
		"audit-policy.yaml": []byte(trialsetup.AuditPolicy),
		"coredns.conf":      dns, "Corefile": trialsetup.Corefile(p.file("coredns.conf")),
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

// PublishDNS makes the Service "kube-dns", which leads to the control plane's address.
func (a *API) PublishDNS(ctx context.Context) error {
	for _, object := range trialsetup.DNSService(Address.Addr()) {
		if _, err := a.call(ctx, http.MethodPost, object.Path, object.Body); err != nil {
			return err
		}
	}
	return nil
}

// NodeRegistered returns nil once a Node exists.
func (a *API) NodeRegistered(ctx context.Context, name string) error {
	_, err := a.call(ctx, http.MethodGet, nodesPath+name, "")
	return err
}
