package harness

import (
	"context"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

// Access opens a node until the trial ends.
func (t *Trial) Access(ctx context.Context, nodeName string) proxy.Machine {
	machine, err := t.Cluster.Access(ctx, nodeName)
	t.Must(err, "opening node "+nodeName)
	// A privileged way into a node is never left open, even for debugging.
	t.Always(machine.Release)
	return machine
}

// Claim takes a node until the trial ends.
func (t *Trial) Claim(ctx context.Context, options proxy.ClaimOptions) proxy.Node {
	node, err := t.Cluster.Claim(ctx, options)
	t.Must(err, "claiming a node")
	t.Cleanup(node.Release)
	return node
}
