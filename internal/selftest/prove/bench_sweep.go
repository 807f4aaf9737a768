package prove

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

// sweeping times a run that crashes a small installer, beyond one that only runs it undisturbed.
func (b bench) sweeping(ctx context.Context) error {
	const whole, undisturbed = "installerSeconds", "installerUndisturbedSeconds"
	for figure, focus := range map[string]string{whole: "bootstrap.converges", undisturbed: "bootstrap.rerun-is-harmless"} {
		if err := b.timeRuns(ctx, figure, b.samples, []string{"--config", "test/installer/aftermath.yaml", "--focus", focus}); err != nil {
			return err
		}
	}
	swept, err := report.Read(filepath.Join(b.Settings.Artifacts, "bench", whole, "report.json"))
	if err != nil {
		return err
	}
	for _, result := range swept.Results {
		if result.Point != nil {
			b.figures["sweepSecondsPerPoint"] = (b.figures[whole] - b.figures[undisturbed]) / float64(result.Point.Tried)
			return nil
		}
	}
	return errors.New("the sweep tried no point")
}
