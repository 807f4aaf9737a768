package programs

import "github.com/aftermath-e2e/aftermath/internal/build/mutate"

// omission cuts a feature that no spec can reach, and its dependencies with it.
type omission struct {
	feature string
	edits   []mutate.Edit
}

// Cluster API's Ignition format is behind a feature gate that the suite leaves
// off. It needs two Flatcar modules that not every module proxy serves.
var (
	ignitionWriter = omission{"Ignition", []mutate.Edit{{
		File: "bootstrap/kubeadm/pkg/ignition/ignition.go", Func: "render", Node: mutate.Body,
		With: `return nil, "", fmt.Errorf("this build has no Ignition support")`,
	}}}
	ignitionReader = omission{"Ignition", []mutate.Edit{{
		File: "infrastructure/docker/internal/docker/machine.go", Func: "GetBootstrapCommands", Node: mutate.Statement,
		Mentions: "ignition.RawIgnitionToProvisioningCommands",
		With:     `err = fmt.Errorf("this build has no Ignition support")`,
	}}}
)

func (r recipe) without(omitted omission) recipe {
	r.omits = omitted
	return r
}
