package trace

import "testing"

func TestANameIsTheSameForEveryPod(t *testing.T) {
	for name, want := range map[string]string{
		"/kubepods/besteffort/pod0a1b2c3d-996c-4c59-1234-0123456789ab":                        "/kubepods/besteffort/pod*",
		"/kubepods-besteffort-pod0a1b2c3d_996c_4c59_1234_0123456789ab.slice":                  "/kubepods-besteffort-pod*.slice",
		"/run/netns/cni-0a1b2c3d-996c-4c59-1234-0123456789ab":                                 "/run/netns/cni-*",
		"/var/lib/kubelet/plugins/ns-7/volumes/kubernetes.io~projected/kube-api-access-x7k2p": "/var/lib/kubelet/plugins/NAMESPACE/volumes/kubernetes.io~projected/kube-api-access-*",
		"io.containerd.runtime.v2.task/snapshots/12":                                          "io.containerd.runtime.v2.task/snapshots/*",
		"to 10.214.3.2:8080 or fd00:10:244::1a/128 on veth0a1b2c3d":                           "to *:* or */* on veth*",
	} {
		if got := (Aliases{"ns-7", "NAMESPACE"}).Generic(name); got != want {
			t.Errorf("%s became %s, not %s", name, got, want)
		}
	}
}
