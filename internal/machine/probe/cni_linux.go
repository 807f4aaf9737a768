package probe

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	cniConfigs   = "/etc/cni/net.d"
	cniResults   = "/var/lib/cni/results"
	cniLeases    = "/var/lib/cni/networks"
	flannelLease = "/run/flannel/subnet.env"
	podUIDArg    = "K8S_POD_UID"
)

// valueOf finds NAME=VALUE.
func valueOf(pairs []string, name string) string {
	for _, pair := range pairs {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

// attachmentOfPlugin reads a process's environment. It gives none unless that is
// a CNI plugin which is setting up a pod.
func attachmentOfPlugin(env []string) []Attachment {
	pod := valueOf(strings.Split(valueOf(env, "CNI_ARGS"), ";"), podUIDArg)
	if pod == "" || valueOf(env, "CNI_COMMAND") != "ADD" {
		return nil
	}
	return []Attachment{{Sandbox: valueOf(env, "CNI_CONTAINERID"), Pod: pod, Namespace: valueOf(env, "CNI_NETNS")}}
}

func cachedAttachments() ([]Attachment, error) {
	files, err := os.ReadDir(cniResults)
	if err != nil {
		return nil, unlessGone(err)
	}
	var attachments []Attachment
	for _, file := range files {
		if file.IsDir() {
			continue
		}
		content, err := os.ReadFile(path.Join(cniResults, file.Name()))
		if unlessGone(err) != nil {
			return nil, err
		}
		attachments = append(attachments, parseResult(content)...)
	}
	return attachments, nil
}

// parseResult gives none for a file that is half written, or is not a pod's.
func parseResult(content []byte) []Attachment {
	var cached struct {
		ContainerID, NetNS string
		CNIArgs            [][2]string
		Result             struct{ Interfaces []struct{ Sandbox string } }
	}
	if json.Unmarshal(content, &cached) != nil {
		return nil
	}
	// Older runtimes name the namespace only in the plugin's result.
	for _, link := range cached.Result.Interfaces {
		cached.NetNS = cmp.Or(cached.NetNS, link.Sandbox)
	}
	for _, arg := range cached.CNIArgs {
		if arg[0] == podUIDArg {
			return []Attachment{{Sandbox: cached.ContainerID, Pod: arg[1], Namespace: cached.NetNS}}
		}
	}
	return nil
}

// addressPools reads the first configuration, which is the one that the runtime uses.
func addressPools() ([]Pool, error) {
	files, err := os.ReadDir(cniConfigs)
	i := slices.IndexFunc(files, func(file os.DirEntry) bool {
		return !file.IsDir() && slices.Contains([]string{".conf", ".conflist", ".json"}, path.Ext(file.Name()))
	})
	if err != nil || i < 0 {
		return nil, unlessGone(err)
	}
	config, err := os.ReadFile(path.Join(cniConfigs, files[i].Name()))
	if err != nil {
		return nil, unlessGone(err)
	}
	flannel, err := os.ReadFile(flannelLease)
	return parsePools(config, strings.Fields(string(flannel))), unlessGone(err)
}

type addressRange struct{ Subnet, RangeStart, RangeEnd, Gateway string }

func parsePools(config []byte, flannelEnv []string) []Pool {
	type plugin struct {
		Type string
		IPAM struct {
			addressRange
			Type, DataDir string
			Ranges        [][]addressRange
		}
	}
	var network struct {
		plugin
		Name    string
		Plugins []plugin
	}
	if json.Unmarshal(config, &network) != nil {
		return nil
	}
	var pools []Pool
	for _, p := range append(network.Plugins, network.plugin) {
		var ranges []addressRange
		switch {
		case p.Type == "flannel" && cmp.Or(p.IPAM.Type, "host-local") == "host-local":
			ranges = []addressRange{{Subnet: valueOf(flannelEnv, "FLANNEL_SUBNET")}, {Subnet: valueOf(flannelEnv, "FLANNEL_IPV6_SUBNET")}}
		case p.IPAM.Type == "host-local":
			ranges = append(slices.Concat(p.IPAM.Ranges...), p.IPAM.addressRange)
		}
		for _, r := range ranges {
			if subnet, err := netip.ParsePrefix(r.Subnet); err == nil {
				first := subnet.Masked().Addr().Next()
				pools = append(pools, Pool{
					First: addressOr(r.RangeStart, first), Last: addressOr(r.RangeEnd, lastHost(subnet)), Gateway: addressOr(r.Gateway, first),
					Folder: path.Join(cmp.Or(p.IPAM.DataDir, cniLeases), network.Name),
				})
			}
		}
	}
	return pools
}

func addressOr(text string, otherwise netip.Addr) netip.Addr {
	address, _ := netip.ParseAddr(text)
	return cmp.Or(address, otherwise)
}

func lastHost(subnet netip.Prefix) netip.Addr {
	bytes := subnet.Addr().AsSlice()
	for bit := subnet.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	if last.Is4() {
		return last.Prev() // the broadcast address
	}
	return last
}
