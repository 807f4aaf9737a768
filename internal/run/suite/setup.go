package suite

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
	"github.com/aftermath-e2e/aftermath/internal/redact"
)

const (
	// hurriedCleanup is what an interrupted spec gets on a cluster that vanishes anyway.
	hurriedCleanup = 2 * time.Second
	stopLimit      = 30 * time.Minute
)

// invitation is what the leader tells the other processes.
type invitation struct {
	Leader   int
	Provider config.Provider
	RunID    string
	RunDir   string
	Handle   []byte
}

func must(err error) {
	ginkgo.GinkgoHelper()
	if err != nil {
		ginkgo.Fail(redact.Text(err.Error()))
	}
}

func (r *run) setUp(ctx context.Context) []byte {
	must(r.unclaimed)
	for _, warning := range r.report.Warnings {
		r.options.Say("Warning: %s", warning)
	}
	must(r.misspelt)
	name, err := r.checkProvider(ctx)
	must(err)
	r.closeRun, err = OpenRun(&r.options)
	must(err)
	r.endWatch = r.watchWorkers()
	// Workers leave without signing off if they get no invitation.
	keepWatching := context.AfterFunc(ctx, r.endWatch)

	r.provider = r.newProvider(name)
	r.report.Provider = r.provider.Name()
	handle, err := r.startProvider(ctx)
	must(err)
	must(r.buildSubjects(ctx))
	r.options.Say("Running %d specs on %s, Kubernetes %s", len(r.selected), r.report.Provider, r.report.Cluster.Version)
	go r.showSignsOfLife()

	encoded, err := json.Marshal(invitation{Leader: os.Getpid(), Provider: name, RunID: r.options.RunID, RunDir: r.options.RunDir, Handle: handle})
	must(err)
	keepWatching()
	return encoded
}

// startProvider starts no more than the selected specs need, and connects to it.
func (r *run) startProvider(ctx context.Context) (handle []byte, err error) {
	var needs []proxy.Capability
	for _, c := range r.selected {
		needs = append(needs, c.Needs...)
	}
	needs = slices.Compact(slices.Sorted(slices.Values(needs)))

	starter, canDoWithout := r.provider.(provision.MachineStarter)
	machinesOnly := canDoWithout && !r.needsCluster
	if machinesOnly {
		handle, r.report.Cluster.Version, err = starter.StartMachines(ctx, needs)
	} else {
		handle, err = r.provider.Start(ctx, needs)
	}
	if err != nil {
		return nil, err
	}
	if r.cluster, err = r.provider.Connect(ctx, handle); err != nil || machinesOnly {
		return handle, err
	}
	return handle, r.describeCluster(ctx)
}

func (r *run) checkProvider(ctx context.Context) (config.Provider, error) {
	if r.custom != nil {
		return "", r.custom.Check(ctx)
	}
	name, why, err := ChooseProvider(ctx, r.options)
	if err == nil {
		r.options.Say("Provider: %s (%s)", name, why)
	}
	return name, err
}

func (r *run) newProvider(name config.Provider) proxy.Provider {
	if r.custom != nil {
		return r.custom
	}
	return NewProvider(name, r.options)
}

// buildSubjects builds ahead, where progress shows and no spec's clock runs.
// It builds nothing for a spec that is going to be skipped.
func (r *run) buildSubjects(ctx context.Context) error {
	supported := map[proxy.Capability]bool{}
	lacks := func(capability proxy.Capability) bool {
		if _, known := supported[capability]; !known {
			supported[capability] = r.cluster.Supports(ctx, capability) == nil
		}
		return !supported[capability]
	}
	for _, c := range r.selected {
		if len(c.Programs)+len(c.HostPrograms) == 0 || slices.ContainsFunc(c.Needs, lacks) {
			continue
		}
		if _, err := r.options.Programs.GetAll(ctx, programs.Linux(), c.Programs...); err != nil {
			return err
		}
		if _, err := r.options.Programs.GetAll(ctx, programs.Host(), c.HostPrograms...); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) join(ctx context.Context, encoded []byte) {
	var invited invitation
	must(json.Unmarshal(encoded, &invited))
	if traitsOf(invited.Provider, r.plan.Config).Vanishes {
		r.specs.InterruptBudget = hurriedCleanup
	}
	if r.cluster == nil {
		go r.abandonWhen(func() { awaitExit([]int{invited.Leader}) })
		r.options.RunID, r.options.RunDir = invited.RunID, invited.RunDir
		var err error
		r.cluster, err = r.newProvider(invited.Provider).Connect(ctx, invited.Handle)
		must(err)
	}
	r.specs.RunID, r.specs.RunDir = invited.RunID, invited.RunDir
	must(pointFrameworkAt(r.cluster, invited.RunID, !r.specs.SkipCleanup))
}

func (r *run) tearDown() {
	r.stopped.Do(func() {
		if r.closeRun == nil {
			return
		}
		if r.endWatch != nil {
			r.endWatch()
		}
		err := r.gather()
		if r.provider != nil {
			ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
			defer cancel()
			err = errors.Join(err, r.provider.Stop(ctx))
		}
		if err := errors.Join(err, r.closeRun()); err != nil {
			r.report.Problems = append(r.report.Problems, "ending the run: "+err.Error())
		}
	})
}
