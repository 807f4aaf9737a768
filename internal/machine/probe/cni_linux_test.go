package probe

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyHostLocalHasPools(t *testing.T) {
	for config, want := range map[string]string{
		`{"name": "n", "ipam": {"type": "host-local", "subnet": "192.0.2.0/25"}}`: "[{192.0.2.1 192.0.2.126 192.0.2.1 /var/lib/cni/networks/n}]",
		`{"name": "n", "plugins": [{"ipam": {"type": "host-local", "dataDir": "/run/ipam", "ranges": [[
			{"subnet": "192.0.2.0/24", "rangeStart": "192.0.2.50", "rangeEnd": "192.0.2.60", "gateway": "192.0.2.254"}]]}}]}`: "[{192.0.2.50 192.0.2.60 192.0.2.254 /run/ipam/n}]",
		`{"name": "n", "plugins": [{"type": "flannel"}, {"type": "portmap"}]}`:     "[{198.51.100.1 198.51.100.254 198.51.100.1 /var/lib/cni/networks/n}]",
		`{"name": "n", "ipam": {"type": "host-local", "subnet": "usePodCidr"}}`:    "[]",
		`{"name": "n", "ipam": {"type": "whereabouts", "subnet": "192.0.2.0/24"}}`: "[]",
		`{"name": `: "[]",
	} {
		NewWithT(t).Expect(fmt.Sprint(parsePools([]byte(config), []string{"FLANNEL_SUBNET=198.51.100.1/24"}))).To(Equal(want), config)
	}
}

func TestACachedResultNamesItsPod(t *testing.T) {
	g := NewWithT(t)
	const pod = `"containerId": "s", "cniArgs": [["K8S_POD_NAME", "web"], ["K8S_POD_UID", "p"]]`
	want := Attachment{Sandbox: "s", Pod: "p", Namespace: "/run/netns/n"}
	g.Expect(parseResult([]byte(`{` + pod + `, "netns": "/run/netns/n"}`))).To(ConsistOf(want))
	g.Expect(parseResult([]byte(`{` + pod + `, "result": {"interfaces": [{"name": "veth1"}, {"sandbox": "/run/netns/n"}]}}`))).To(ConsistOf(want))
	g.Expect(parseResult([]byte(`{"containerId": "s", "cniArgs": [["K8S_POD_NAME", "podman"]]}`))).To(BeEmpty())
}
