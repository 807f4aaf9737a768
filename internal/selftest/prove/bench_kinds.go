package prove

import "context"

// allKinds measures a snapshot of a machine with full firewall and routing tables.
func (b bench) allKinds(ctx context.Context) error {
	small, large, err := b.goBenchmark(ctx, "./e2e/residue", "BenchmarkAllKinds")
	if err == nil {
		b.figures["allKindsMillis"], b.figures["allKindsGrowth"] = small.NsPerOp/1e6, large.NsPerOp/small.NsPerOp
	}
	return err
}
