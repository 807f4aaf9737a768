package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
	"github.com/aftermath-e2e/aftermath/internal/provider/clusterapi"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
	"github.com/aftermath-e2e/aftermath/internal/redact"
)

type provider struct {
	options provision.Options
	workers int

	// The rest is set in the process that calls Start.
	client supervisor.Client
	// temporary says that the cluster goes with this run.
	temporary bool
	// machinesOnly says that it has no control plane and no node.
	machinesOnly bool
	// presence is open for as long as the run uses the cluster.
	presence io.Closer
	// ownLog stays readable after a supervisor that died has removed its folder.
	ownLog *os.File
	// stopWatching returns why the cluster failed, if it did.
	stopWatching func() error
	dismissGuard func()
}

// handle is what Start tells Connect.
type handle struct {
	Dir        supervisor.Dir
	Supervisor string
}

func (p *provider) Start(ctx context.Context, needs []proxy.Capability) ([]byte, error) {
	return p.start(ctx, needs, false)
}

func (p *provider) StartMachines(ctx context.Context, needs []proxy.Capability) ([]byte, string, error) {
	encoded, err := p.start(ctx, needs, true)
	if err != nil {
		return nil, "", err
	}
	apiServer, err := p.options.Programs.Get(ctx, programs.KubeAPIServer, programs.Linux())
	return encoded, apiServer.Version, err
}

func (p *provider) start(ctx context.Context, needs []proxy.Capability, machinesOnly bool) ([]byte, error) {
	var err error
	if p.dismissGuard, err = guardFolder(p.options.RunDir); err != nil {
		return nil, err
	}
	defer p.keepSudo(ctx)()
	design := p.design
	if machinesOnly && !anyKept() {
		design = p.designScratch
	}
	settings, fingerprint, err := design(ctx)
	if err != nil {
		return nil, err
	}
	settings.MachinesOnly = machinesOnly
	// Built first, so that no cluster idles through a cold build.
	var kubeadm supervisor.Software
	if slices.Contains(needs, proxy.Kubeadm) {
		if kubeadm, err = scratchSoftware(ctx, p.options.Programs, true); err != nil {
			return nil, err
		}
	}
	if slices.Contains(needs, trialcluster.Capability) && checkTrialClusters() == nil {
		if _, err := trialSettings(ctx, p.options.Programs); err != nil {
			return nil, err
		}
	}
	if slices.Contains(needs, proxy.ClusterAPI) {
		if _, err := p.options.Programs.GetAll(ctx, programs.Linux(), clusterapi.Programs...); err != nil {
			return nil, err
		}
	}

	if !p.joinKept(ctx, fingerprint) {
		if err := p.startCluster(ctx, settings); err != nil {
			return nil, err
		}
		if p.options.SkipCleanup {
			// With no fingerprint, no later run takes it for a fresh one.
			if err := p.keep(ctx, ""); err != nil {
				return nil, err
			}
		}
	}
	p.watch(kubeadm)
	return json.Marshal(handle{Dir: p.client.Dir, Supervisor: settings.Worker.Programs[systemctl]})
}

// watch reports a failure of the cluster when it happens, and meanwhile has
// kubeadm's images imported.
func (p *provider) watch(kubeadm supervisor.Software) {
	ctx, cancel := context.WithCancel(context.Background())
	var failure error
	var background sync.WaitGroup
	background.Go(func() {
		if err := p.client.Do(ctx, supervisor.Request{Verb: supervisor.Watch}); err != nil && !errors.Is(err, context.Canceled) {
			failure = err
			p.options.Say("%s", redact.Text(err.Error()))
		}
	})
	if kubeadm.KubeadmVersion != "" {
		// The first machine that needs them gets the error.
		background.Go(func() { _ = p.client.Do(ctx, supervisor.Request{Verb: supervisor.Preload, Software: kubeadm}) })
	}
	p.stopWatching = func() error {
		cancel()
		background.Wait()
		return failure
	}
}

func (p *provider) Stop(ctx context.Context) error {
	if p.dismissGuard != nil {
		defer p.dismissGuard()
	}
	if p.client.Dir == "" {
		return nil
	}
	var failures []error
	if p.stopWatching != nil {
		failures = append(failures, p.stopWatching())
	}
	healthy := p.presence != nil && errors.Join(failures...) == nil
	if healthy {
		failures = append(failures, p.open(handle{Dir: p.client.Dir}).StopClusterAPI(ctx))
	}
	failures = append(failures, saveLogs(ctx, p.options, p.client, p.ownLog, "embedded"))
	switch {
	case p.temporary:
		failures = append(failures, p.client.Dir.Stop(ctx))
	case p.options.SkipCleanup && p.machinesOnly:
		p.options.Say("The machines stay, with their sockets in %s. \"aftermath down\" removes them.", p.client.Dir)
	case p.options.SkipCleanup:
		p.options.Say("The cluster stays, with its kubeconfig at %s. \"aftermath down\" removes it.", p.client.Dir.Kubeconfig())
	case healthy:
		failures = append(failures, p.client.Do(ctx, supervisor.Request{Verb: supervisor.Leave}))
	}
	p.forget()
	return errors.Join(failures...)
}

// forget lets go of the cluster, whether it stays or not.
func (p *provider) forget() {
	if p.presence != nil {
		_ = p.presence.Close()
	}
	if p.ownLog != nil {
		_ = p.ownLog.Close()
	}
	p.client, p.temporary, p.presence, p.ownLog, p.stopWatching = supervisor.Client{}, false, nil, nil, nil
}

// saveLogs writes the logs of a hub's components, and its own if that is open, into a folder.
func saveLogs(ctx context.Context, options provision.Options, hub supervisor.Client, ownLog *os.File, folder string) error {
	if options.Artifacts == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var logs []supervisor.Log
	var failures []error
	if fetched, err := hub.Call(ctx, supervisor.Request{Verb: supervisor.Logs}); !errors.Is(err, unixrpc.ErrUnreachable) {
		logs, failures = fetched.Logs, append(failures, err)
	}
	if ownLog != nil {
		content, err := io.ReadAll(io.NewSectionReader(ownLog, 0, 1<<20))
		logs, failures = append(logs, supervisor.Log{Name: "supervisor.log", Content: content}), append(failures, err)
	}
	for _, log := range logs {
		failures = append(failures, options.SaveLog(filepath.Join(folder, log.Name), log.Content))
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("saving the cluster's logs: %w", err)
	}
	return nil
}
