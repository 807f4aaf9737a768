package supervisor

import (
	"crypto/rand"
	"fmt"
	"net/netip"
	"strings"
	"sync"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/nodeconfig"
)

// privateNetwork is a bridge with no address, which joins a few scratch machines.
type privateNetwork struct {
	name, bridge string
	kubeadm      nodeconfig.SharedCluster
	last         netip.Addr
	members      int
}

type privateNetworks struct {
	mutex  sync.Mutex
	byName map[string]*privateNetwork
	made   int
}

// join gives out addresses in order, so that like networks can be compared.
func (all *privateNetworks) join(name string) (*privateNetwork, netip.Prefix, error) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	network := all.byName[name]
	if network == nil {
		all.made++
		network = &privateNetwork{name: name, bridge: fmt.Sprint("peers", all.made), kubeadm: newSharedCluster(), last: scratchAddress.Addr().Prev()}
		if err := sandbox.AddBridge(network.bridge); err != nil {
			return nil, netip.Prefix{}, err
		}
		if all.byName == nil {
			all.byName = map[string]*privateNetwork{}
		}
		all.byName[name] = network
	}
	if !scratchAddress.Contains(network.last.Next().Next()) {
		return nil, netip.Prefix{}, fmt.Errorf("the private network %s is full", scratchAddress.Masked())
	}
	network.last, network.members = network.last.Next(), network.members+1
	return network, netip.PrefixFrom(network.last, scratchAddress.Bits()), nil
}

func (all *privateNetworks) leave(network *privateNetwork) error {
	if network == nil {
		return nil
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if network.members--; network.members > 0 {
		return nil
	}
	delete(all.byName, network.name)
	return sandbox.RemoveBridge(network.bridge)
}

func newSharedCluster() nodeconfig.SharedCluster {
	var key [32]byte
	_, _ = rand.Read(key[:]) // never fails
	token := strings.ToLower(rand.Text())
	return nodeconfig.SharedCluster{First: scratchAddress.Addr(), Token: token[:6] + "." + token[6:22], CertificateKey: fmt.Sprintf("%x", key)}
}

// kubeadmNodeName depends on the address alone, so that two machines' processes can be compared.
func kubeadmNodeName(address netip.Addr) string {
	if address == scratchAddress.Addr() {
		return "control-plane"
	}
	return fmt.Sprint("control-plane-", address.As4()[3]-scratchAddress.Addr().As4()[3]+1)
}
