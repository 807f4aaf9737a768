package footprint

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

func TestASandboxIsItsPodsOnlyWhileItCanStillStart(t *testing.T) {
	const mount = "/run/netns/cni-" + podB
	for name, c := range map[string]struct {
		change func(*Evidence)
		left   int
	}{
		"starting":            {func(*Evidence) {}, 0},
		"the pod has ended":   {func(e *Evidence) { e.Cgroups = nil }, 4},
		"the node has booted": {func(e *Evidence) { e.Namespaces, e.Links = nil, nil }, 2},
		"nothing records it":  {func(e *Evidence) { e.Runtime.Attachments = nil }, 4},
		"another has replaced it": {func(e *Evidence) {
			e.Processes = []residue.ProcessInfo{{PID: 9, Cgroup: "/pod" + podA + "/" + otherID}}
		}, 4},
	} {
		evidence := Evidence{
			Snapshot: &residue.Snapshot{
				Cgroups:    []residue.CgroupInfo{{Path: "/pod" + podA}},
				Namespaces: []residue.NamespaceInfo{{Type: "net", Path: mount}},
				Links:      []residue.LinkInfo{{Index: 7, Name: "veth1"}},
				Leases:     []residue.LeaseInfo{{Address: "192.0.2.7", ContainerID: sandboxA}},
				Entries:    []residue.Entry{{Kind: residue.Firewall, Comment: `name: "pods" id: "` + sandboxA + `"`}},
			},
			Runtime: probe.Runtime{Peers: map[int]string{7: mount}, Attachments: []probe.Attachment{{Sandbox: sandboxA, Pod: podA, Namespace: "/var" + mount}}},
		}
		c.change(&evidence)
		NewWithT(t).Expect(evidence.Find(func(owner Owner) bool { return owner.Pod != podA })).To(HaveLen(c.left), name)
	}
}

func TestVolumePod(t *testing.T) {
	const plugins = "/var/lib/kubelet/plugins/"
	for file, want := range map[string]string{
		plugins + "kubernetes.io/csi/volumeDevices/pv/dev/" + podA:               podA,
		plugins + "kubernetes.io/csi/volumeDevices/publish/" + podB + "/" + podA: podA,
		plugins + "kubernetes.io~local-volume/volumeDevices/pv/" + podA:          podA,
		plugins + "kubernetes.io/csi/volumeDevices/staging/" + podB:              "",
		plugins + "kubernetes.io/csi/volumeDevices/staging/pv/" + podB:           "",
		"/var/lib/images/" + podA: "",
	} {
		NewWithT(t).Expect(volumePod(file)).To(Equal(want), file)
	}
}
