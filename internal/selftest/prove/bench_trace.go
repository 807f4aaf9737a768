package prove

import "context"

// tracing measures how much tracing slows a command that makes 100,000 files.
func (b bench) tracing(ctx context.Context) error {
	runs, err := b.medianRuns(ctx, "./internal/machine/trace", "BenchmarkNewFiles", "untraced", "steps", "files")
	if err == nil {
		untraced := runs["untraced"].NsPerOp
		b.figures["traceStepsRatio"], b.figures["traceFilesRatio"] = runs["steps"].NsPerOp/untraced, runs["files"].NsPerOp/untraced
	}
	return err
}
