package bootstrap

import (
	"fmt"

	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
)

// Log is what the subject printed, run by run.
func (b Baseline) Log() string {
	return logOf("the undisturbed run", b.Run) + logOf("the second run", b.Rerun) + b.Recovery.log()
}

// Log is what the subject printed, run by run.
func (c Crash) Log() string {
	return logOf("the first try", c.Run) + c.Recovery.log() + logOf("the retry", c.Retry)
}

func (r *Recovery) log() string {
	if r == nil {
		return ""
	}
	return logOf("the recovery", r.Run)
}

func logOf(name string, run trace.Record) string {
	if run.Took == 0 {
		return ""
	}
	if run.Landing != nil {
		name += ", hit " + run.Landing.Where + ","
	}
	return fmt.Sprintf("=== %s %s\n%s\n", name, run.Ending(), run.Output)
}
