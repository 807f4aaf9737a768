// Package trialsetup holds the settings that a trial's cluster has on every provider.
// The supervisor imports it, so it does without client-go.
package trialsetup

import (
	"fmt"
	"net/netip"
)

// DNSAddress is that of the Service "kube-dns".
var DNSAddress = netip.MustParseAddr("10.96.0.10")

// AuditPolicy logs what trialcluster.Cluster's AuditLog promises.
const AuditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted, Panic]
rules:
- level: Metadata
  verbs: [create, update, patch, delete, deletecollection]
`

// APIServerFlags are kube-apiserver's further flags, by name.
func APIServerFlags(auditPolicy, auditLog string) map[string]string {
	return map[string]string{
		// A webhook can then be called as soon as its pod is Ready, and not only after kube-proxy's next sync.
		"enable-aggregator-routing": "true",
		"audit-policy-file":         auditPolicy,
		"audit-log-path":            auditLog,
		// In megabytes. A reader would not follow a rotation, and older releases cannot turn that off.
		"audit-log-maxsize": "1000000",
	}
}

// KubeProxyArgs are kube-proxy's arguments.
func KubeProxyArgs(kubeconfig string, pods netip.Prefix) []string {
	return []string{
		"--kubeconfig=" + kubeconfig, "--proxy-mode=iptables", "--iptables-min-sync-period=0", "--cluster-cidr=" + pods.String(),
		// The size of the connection table is the host's.
		"--conntrack-max-per-core=0", "--conntrack-tcp-timeout-established=0", "--conntrack-tcp-timeout-close-wait=0",
	}
}

// Corefile has no cache, so that a Service is found as soon as it exists.
func Corefile(kubeconfig string) []byte {
	return fmt.Appendf(nil, `cluster.local in-addr.arpa ip6.arpa {
	errors
	kubernetes {
		kubeconfig %q
		pods insecure
	}
}
`, kubeconfig)
}

// Object is JSON to post to a path of the API.
type Object struct{ Path, Body string }

// DNSService makes the Service "kube-dns", for a CoreDNS that is no pod.
func DNSService(coreDNS netip.Addr) []Object {
	const ports = `[{"name": "dns", "port": 53, "protocol": "UDP"}, {"name": "dns-tcp", "port": 53, "protocol": "TCP"}]`
	return []Object{
		{"/api/v1/namespaces/kube-system/services", fmt.Sprintf(
			`{"metadata": {"name": "kube-dns", "labels": {"k8s-app": "kube-dns"}}, "spec": {"clusterIP": "%s", "ports": %s}}`, DNSAddress, ports)},
		{"/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices", fmt.Sprintf(
			`{"metadata": {"name": "kube-dns", "labels": {"kubernetes.io/service-name": "kube-dns"}},
			"addressType": "IPv4", "endpoints": [{"addresses": ["%s"]}], "ports": %s}`, coreDNS, ports)},
	}
}
