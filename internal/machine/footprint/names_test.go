package footprint

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

// Every name in this package's tests is made up.
const (
	podA      = "0a1b2c3d-1111-2222-3333-444455556666"
	podB      = "ffeeddcc-1111-2222-3333-444455556666"
	staticPod = "0123456789abcdef0123456789abcdef"
)

var (
	sandboxA   = strings.Repeat("a1", 32)
	containerA = strings.Repeat("a2", 32)
	otherID    = strings.Repeat("0f", 32)
	systemdA   = "/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod" + strings.ReplaceAll(podA, "-", "_") + ".slice"
)

func TestCgroupOwner(t *testing.T) {
	outer := "/kubepods/pod" + podB + "/" + otherID
	for name, c := range map[string]struct {
		cgroup, node string
		want         Owner
	}{
		"cgroupfs":           {"/kubepods/besteffort/pod" + podA + "/" + containerA, "/", Owner{Pod: podA, Container: containerA}},
		"the pod's own":      {"/kubepods/pod" + podA, "/", Owner{Pod: podA}},
		"systemd":            {systemdA + "/cri-containerd-" + containerA + ".scope", "/init.scope", Owner{Pod: podA, Container: containerA}},
		"static pod":         {"/kubepods/burstable/pod" + staticPod, "/", Owner{Pod: staticPod}},
		"a cluster in a pod": {outer + "/kubepods/pod" + podA, "/", Owner{Pod: podB, Container: otherID}},
		"a node in a pod":    {outer + "/kubepods/pod" + podA, outer + "/init.scope", Owner{Pod: podA}},
		"that node's daemon": {outer + "/system.slice", outer + "/init.scope", Owner{}},
		"no pod":             {"/system.slice/podman.service", "/", Owner{}},
	} {
		NewWithT(t).Expect(cgroupOwner(c.cgroup, c.node)).To(Equal(c.want), name)
	}
}

func TestShimContainer(t *testing.T) {
	for command, want := range map[string]string{
		"/usr/bin/containerd-shim-runc-v2 -namespace k8s.io -id abc -address /run/c.sock": "abc",
		"containerd-shim-kata-v2 --namespace=k8s.io --id=abc":                             "abc",
		"containerd-shim-runc-v2 -namespace moby -id abc":                                 "",
		"/usr/bin/conmon -c abc -n k8s_POD_web":                                           "abc",
		"/usr/bin/conmon -c abc -n mine":                                                  "",
		"grep containerd-shim -namespace k8s.io -id abc":                                  "",
		"containerd-shim -namespace k8s.io -id":                                           "",
		"":                                                                                "",
	} {
		NewWithT(t).Expect(shimContainer(residue.ProcessInfo{Args: strings.Fields(command)})).To(Equal(want), command)
	}
}

func FuzzPaths(f *testing.F) {
	f.Add("/data/kubelet/pods/"+podA+"/volume-subpaths/config/app/0", "/")
	f.Add(systemdA+"/cri-containerd-"+containerA+"0.scope", "/kubepods/pod"+podB)
	f.Add("pod"+staticPod+"/pod"+staticPod, staticPod)
	wholeID := regexp.MustCompile(`[0-9a-f]{64}`)
	f.Fuzz(func(t *testing.T, path, nodeCgroup string) {
		g := NewWithT(t)
		g.Expect(containerID(path)).To(Equal(wholeID.FindString(path)))
		if dir, uid := splitVolumePath(path); dir+uid != "" {
			g.Expect(IsUID(uid)).To(BeTrue())
			g.Expect(strings.HasPrefix(path, dir+"/"+uid+"/volume")).To(BeTrue())
		}
		if owner := cgroupOwner(path, nodeCgroup); owner != (Owner{}) {
			g.Expect(IsUID(owner.Pod)).To(BeTrue())
		}
	})
}

func FuzzFlagValue(f *testing.F) {
	f.Add("--root-dir /first --v", "/data/a=b")
	f.Add("-root-dir", "")
	f.Fuzz(func(t *testing.T, earlier, value string) {
		args := append(strings.Fields(earlier), "--root-dir="+value)
		NewWithT(t).Expect(flagValue(args, "root-dir")).To(Equal(value))
	})
}
