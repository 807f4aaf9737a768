package suite

import (
	"testing"

	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

func TestThePointVariableTakesAnyFamilysFaultAndNoOther(t *testing.T) {
	for name, valid := range map[string]bool{"etcd": false, "run/kubelet": false, "etcd/SIGKILL": true, "run/kubelet-killed after delete claim": true, "undisturbed": true} {
		t.Setenv(sweep.PointVariable, name)
		if err := checkPointVariable(); (err == nil) != valid {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
