package contract

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

func (s subject) checkPeers(t *testing.T) {
	s.need(t, proxy.Peers, proxy.Kubeadm)
	g := NewWithT(t)
	on := func(network string) proxy.Machine {
		machine, err := s.Scratch(t.Context(), proxy.ScratchOptions{Kubeadm: true, Network: network})
		g.Expect(err).NotTo(HaveOccurred())
		releaser(t, machine)
		shell(t, machine, `kubeadm config validate --config "$1"`, proxy.KubeadmConfigPath)
		return machine
	}
	first, peer, _, stranger := on("one"), on("one"), on("other"), on("other")
	address := shell(t, peer, `sed -n 's/.*apiServerEndpoint: "\(.*\):6443".*/\1/p' "$1"`, proxy.KubeadmConfigPath)
	shell(t, first, `cd /tmp; etcd --listen-client-urls "http://$1:2379" --advertise-client-urls "http://$1:2379" </dev/null >/dev/null 2>&1 &`, address)

	const knock = `timeout 5 bash -c ": </dev/tcp/$1/2379" 2>/dev/null && echo open || echo shut`
	g.Eventually(func() string { return shell(t, peer, knock, address) }).WithTimeout(nodeTimeout).Should(Equal("open"))
	g.Expect(shell(t, stranger, knock, address)).To(Equal("shut"))
}
