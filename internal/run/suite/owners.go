package suite

import (
	"os"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

// abandonAfter is how long an orphaned process of an embedded run may take to
// end in good order. Its supervisor clears up either way.
const abandonAfter = 6 * time.Second

// AwaitOwners returns when this process's parent or one of the owners has ended.
func (s Settings) AwaitOwners() { awaitExit(append([]int{os.Getppid()}, s.Owners...)) }

// abandonWhen interrupts this process once make, Ginkgo, the binary or the leader
// is killed. They cannot pass that on, and the run would go on unseen.
func (r *run) abandonWhen(awaitDeath func()) {
	awaitDeath()
	r.abandoned.Do(func() {
		interrupt(os.Getpid())
		time.Sleep(abandonAfter)
		if r.specs.InterruptBudget > 0 {
			os.Exit(report.ExitNotJudged)
		}
	})
}
