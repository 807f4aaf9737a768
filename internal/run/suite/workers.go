package suite

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"
	"github.com/prometheus/procfs"
)

const (
	rollCallEvery = 500 * time.Millisecond
	// A worker is dead after missing this many roll calls in a row. Until all have
	// answered once it takes more, because Ginkgo may have yet to start it.
	missedCalls        = 2
	missedCallsAtStart = 6
)

func (r *run) signOffLedger() ledger[int] {
	return ledger[int]{filepath.Join(r.options.RunDir, "signed-off")}
}

// signOff tells the leader that this worker's exit is no death.
func (r *run) signOff() {
	if process := ginkgo.GinkgoParallelProcess(); process != 1 && r.options.RunDir != "" {
		must(r.signOffLedger().put(strconv.Itoa(process), process))
	}
}

// watchWorkers interrupts the run when one of its processes has died. Ginkgo
// would let the others go on, although there can be no verdict any more.
//
// A second interruption skips the cleanup. So a signal ends the watch, and there
// is none under --fail-fast, whose interruption cannot be seen from here.
func (r *run) watchWorkers() (stop func()) {
	suiteConfig, _ := ginkgo.GinkgoConfiguration()
	if suiteConfig.ParallelTotal == 1 || suiteConfig.FailFast {
		return func() {}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	go func() {
		if survivors := r.awaitDeath(ctx, suiteConfig); len(survivors) > 0 && ctx.Err() == nil {
			r.options.Say("A process of the run died. Cleaning up; an interruption now would skip that")
			interrupt(survivors...)
		}
	}()
	return stop
}

// awaitDeath returns no survivors if the watch ends first, or if it cannot look.
func (r *run) awaitDeath(ctx context.Context, suiteConfig types.SuiteConfig) (survivors []int) {
	for missed, limit, before := 0, missedCallsAtStart, 0; missed < limit; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(rollCallEvery):
		}
		running, runningErr := parallelProcesses(suiteConfig.ParallelHost)
		left, err := r.signOffLedger().all()
		if err != nil || runningErr != nil {
			return nil
		}
		present := len(running) + len(left)
		switch {
		case present >= suiteConfig.ParallelTotal:
			missed, limit = 0, missedCalls
		case present > before:
			missed = 0
		default:
			missed++
		}
		survivors, before = running, present
	}
	return survivors
}

// parallelProcesses lists this run's live test processes, this one too. It fails
// outside Linux, where a dead worker shows only at the run's end.
func parallelProcesses(host string) ([]int, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	var pids []int
	for _, process := range all {
		if stat, err := process.Stat(); err != nil || stat.PPID != os.Getppid() {
			continue
		}
		if args, err := process.CmdLine(); err == nil && slices.Contains(args, "--ginkgo.parallel.host="+host) {
			pids = append(pids, process.PID)
		}
	}
	return pids, nil
}

func interrupt(pids ...int) {
	for _, pid := range pids {
		if process, err := os.FindProcess(pid); err == nil {
			_ = process.Signal(os.Interrupt) // It may have ended since.
		}
	}
}
