package pod

import (
	"testing"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func TestAKnownFaultIsExcusedOnlyAfterItsOwnCause(t *testing.T) {
	shm := "/run/containerd/io.containerd.grpc.v1.cri/sandboxes/" + sandbox + "/shm (tmpfs from shm)"
	for _, c := range []struct {
		runtime, point, description string
		excused                     bool
	}{
		{"containerd://2.3.7", "run/shim-killed", shm, true},
		{"containerd://2.4.0", "run/shim-killed", shm, false},
		{"containerd://2.3.7", "run/kubelet-killed", shm, false},
		{"containerd://2.3.7", "run/shim-killed", shm + " (removed)", false},
		{"cri-o://1.36.0", "run/power-cut", lease("10.0.0.2", "").Item().Description, true},
		{"cri-o://1.36.0", "run/power-cut", lease("10.0.0.2", sandbox).Item().Description, false},
		{"cri-o://1.36.0", "start/runtime-killed after runtime: start bridge", lease("10.0.0.2", "").Item().Description, false},
	} {
		if got := (Reference{Runtime: c.runtime}).Deviations("pod.node-clean", c.point, []residue.Item{{Description: c.description}}); (len(got) > 0) != c.excused {
			t.Errorf("%+v got %v", c, got)
		}
	}
}
