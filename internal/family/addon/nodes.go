package addon

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// clustersFolders are where the cluster keeps pods, images and its own state.
var clustersFolders = []string{
	"/var/lib/containerd", "/run/containerd", "/var/lib/etcd", "/var/lib/cni", "/run/cni",
	"/var/lib/kubelet/pods", "/var/lib/kubelet/image_manager", "/var/log/pods", "/var/log/containers", "/var/log/kubernetes",
}

var (
	clustersFile = regexp.MustCompile(`^/var/lib/kubelet/(\w+_state|\.\d+|device-plugins/kubelet_internal_checkpoint)$|^(/var)?/run/netns(/cni-[^/]+)?$|^/tmp/runc-process\d+$|` +
		`^/run/systemd/(transient/|units/invocation:).*(kubepods|cri-containerd-)`)
	clustersRule = regexp.MustCompile(`\bKUBE-((EXTERNAL-)?SERVICES|NODEPORTS|POSTROUTING|MARK-MASQ|FORWARD|(PROXY-)?FIREWALL|(PROXY|KUBELET)-CANARY|IPTABLES-HINT|` +
		`(SVC|SVL|FW|EXT|SEP)-[A-Z2-7]{16})\b|\bCNI-(HOSTPORT-|(DN-)?[0-9a-f]{20})|\bKIND-MASQ-AGENT\b|\bkube-proxy\b|\bkindnet`)
	podsLink = regexp.MustCompile(`^veth[0-9a-f]{8}$`)
	// daemons run tools of their own from time to time.
	daemons = []string{"kubelet", "containerd", "kube-proxy"}
)

// withoutPods takes out of a snapshot what the cluster makes for pods and Services.
// The API shows those, and clearing up after them is not an add-on's job.
func withoutPods(s *residue.Snapshot) {
	names, nodeDepth := map[int]string{}, 0
	for _, p := range s.Processes {
		if names[p.PID] = p.Name; p.PID == 1 {
			nodeDepth = strings.Count(p.Cgroup, "kubepods") // The node may itself run in a pod.
		}
	}
	inPod := func(cgroup string) bool { return strings.Count(cgroup, "kubepods") > nodeDepth }
	dropped := sets.New[int]()
	s.Processes = slices.DeleteFunc(s.Processes, func(p residue.ProcessInfo) bool {
		isShim := strings.HasPrefix(p.Name, "containerd-shim") && slices.Contains(p.Args, "k8s.io")
		if inPod(p.Cgroup) || isShim || strings.HasPrefix(p.Name, "runc") || slices.Contains(daemons, names[p.PPID]) {
			dropped.Insert(p.PID)
		}
		return dropped.Has(p.PID)
	})
	s.Sockets = slices.DeleteFunc(s.Sockets, func(socket residue.SocketInfo) bool {
		return socket.Namespace != 0 || dropped.Has(socket.PID) || strings.HasPrefix(socket.Address, "/run/containerd/s/")
	})
	s.Containers = slices.DeleteFunc(s.Containers, func(c residue.ContainerInfo) bool { return c.Namespace == "k8s.io" || c.PodUID != "" })
	s.Cgroups = slices.DeleteFunc(s.Cgroups, func(c residue.CgroupInfo) bool { return strings.Contains(c.Path, "kubepods") })
	s.Files = slices.DeleteFunc(s.Files, func(f residue.FileInfo) bool { return clustersFile.MatchString(f.Path) })
	s.Mounts = slices.DeleteFunc(s.Mounts, func(m residue.MountInfo) bool { return clustersFile.MatchString(m.Path) })
	s.Links = slices.DeleteFunc(s.Links, func(l residue.LinkInfo) bool { return podsLink.MatchString(l.Name) })
	s.Entries = slices.DeleteFunc(s.Entries, func(e residue.Entry) bool {
		return slices.ContainsFunc(e.Links, podsLink.MatchString) || e.Kind == residue.Firewall && clustersRule.MatchString(e.Name)
	})
	// A namespace shows by the process or the mount that keeps it.
	s.Namespaces, s.Leases = nil, nil
}

// openNodes puts the probe and bystanders on every node.
func (c *cluster) openNodes(ctx context.Context) error {
	nodes, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the nodes: %w", err)
	}
	for _, node := range nodes.Items {
		machine, err := c.trial.Access(ctx, node.Name)
		if err != nil {
			return fmt.Errorf("opening node %s: %w", node.Name, err)
		}
		m := &scratch.Machine{Trial: c.Trial, Subject: scratch.Subject{Dir: proxy.ToolDir}, Skip: clustersFolders, Narrow: withoutPods}
		if m.Host, err = remote.Attach(ctx, machine, c.Store); err != nil {
			return err
		}
		c.nodes = append(c.nodes, m)
		if err := m.PlantBystanders(ctx); err != nil {
			return err
		}
	}
	return nil
}

// onNodes gathers what a look finds on each node.
func (c *cluster) onNodes(look func(i int, node *scratch.Machine) ([]residue.Item, error)) ([]residue.Item, error) {
	var all []residue.Item
	for i, node := range c.nodes {
		items, err := look(i, node)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			item.Description += " on node " + node.Name()
			all = append(all, item)
		}
	}
	return all, nil
}

func (c *cluster) addedOnNodes(ctx context.Context) ([]residue.Item, error) {
	return c.onNodes(func(_ int, node *scratch.Machine) ([]residue.Item, error) {
		added, err := node.Added(ctx)
		if err != nil {
			return nil, err
		}
		return added.Items(), nil
	})
}
