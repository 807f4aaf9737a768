package remote

import (
	"context"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// Runtime reads what a node's container runtime and CNI plugins know.
func (h *Host) Runtime(ctx context.Context) (probe.Runtime, error) {
	return Call[probe.Runtime](ctx, h, "runtime", probe.None(false))
}
