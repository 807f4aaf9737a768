package bootstrap

import (
	"context"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// collectGarbage has containerd collect now, as it does when a lease is deleted with --sync.
const collectGarbage = `ctr() { command ctr --timeout 1m --namespace aftermath-collect "$@"; }
ctr leases create --id now && ctr leases delete --sync now && ctr namespaces remove aftermath-collect`

// leftovers does not blame the subject for what containerd has yet to collect. Its scheduler
// overlooks a deletion that comes while it collects, and on a busy machine it pauses for long.
func (s *scenario) leftovers(ctx context.Context) ([]residue.Item, error) {
	left, err := s.machine.Settle(ctx, 0, s.machine.Leftovers())
	if err != nil || !slices.ContainsFunc(s.machine.Blamed(left), func(item residue.Item) bool { return strings.HasPrefix(item.Path, "/var/lib/containerd/") }) {
		return left, err
	}
	// It fails if the subject has stopped containerd, and then nothing will ever collect.
	if result, err := s.machine.Run(ctx, remote.Command{Args: []string{"sh", "-c", collectGarbage}}); err != nil || !result.Exit.Success() {
		return left, err
	}
	return s.machine.Settle(ctx, 0, s.machine.Leftovers())
}
