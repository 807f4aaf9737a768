// Package existing provides a cluster that is already there, given a kubeconfig.
// It leaves the cluster's objects and nodes as it found them, and disturbs only
// the nodes that existing.disposableNodes selects.
package existing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/cluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/runs"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/target"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

type provider struct {
	options provision.Options
	// Start sets these, as soon as there may be something to remove.
	registry      *runs.Registry
	stopHeartbeat func()
}

// New returns the provider. It reads no kubeconfig yet.
func New(options provision.Options) provision.Provider {
	return &provider{options: options}
}

func (p *provider) Name() string { return "existing" }

func (p *provider) Check(ctx context.Context) error {
	found, err := target.Find(p.options.Config)
	if err != nil {
		return err
	}
	if _, err = found.Version(ctx); err == nil {
		err = found.CheckSelectors(ctx, p.options.Config.Existing)
	}
	if found.Throttled(err) {
		return nil // The settings are right, so the run goes on to a report of what it could see.
	}
	return err
}

// handle is what Start tells Connect.
type handle struct {
	// Kubeconfig holds the chosen context only, because both test frameworks take a file's current one.
	Kubeconfig string
	// NoHome says why an audit has no namespace, and Refused that the cluster meant it so.
	NoHome  string
	Refused bool
}

func (p *provider) Start(ctx context.Context, needs []proxy.Capability) ([]byte, error) {
	found, err := p.announce(ctx)
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(p.options.RunDir, "existing.kubeconfig")
	if err := clientcmd.WriteToFile(*found.Kubeconfig, kubeconfig); err != nil {
		return nil, err
	}
	started := handle{Kubeconfig: kubeconfig}
	if p.options.Audit && len(needs) == 0 {
		return json.Marshal(started)
	}
	if err := p.makeHome(ctx, found); err != nil {
		if !p.options.Audit || ctx.Err() != nil {
			return nil, err
		}
		// The cause may be the very thing that the rest of the audit would find.
		started.NoHome, started.Refused = err.Error(), runs.IsRefusal(err)
	}
	if slices.Contains(needs, proxy.Scratch) || slices.Contains(needs, proxy.Kubeadm) {
		opened, err := cluster.Open(kubeconfig, p.options)
		if err == nil {
			err = opened.BuildScratchPrograms(ctx, slices.Contains(needs, proxy.Kubeadm))
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(started)
}

func (p *provider) makeHome(ctx context.Context, found *target.Target) error {
	ctx, cancel := context.WithTimeout(ctx, p.options.Config.Interval("default", "wait-start").Timeout+p.answer())
	defer cancel()
	registry, err := runs.Open(found.REST, p.options.Config)
	if err != nil {
		return err
	}
	home, err := registry.PlanHome(ctx, p.options.RunID)
	if err != nil {
		return err
	}
	p.registry = registry
	p.stopHeartbeat, err = registry.Begin(ctx, home)
	return err
}

func (p *provider) answer() time.Duration {
	return p.options.Config.Interval("default", "wait-answer").Timeout
}

func (p *provider) Connect(_ context.Context, encoded []byte) (proxy.Cluster, error) {
	var started handle
	if err := json.Unmarshal(encoded, &started); err != nil {
		return nil, fmt.Errorf("reading the handle that Start returned: %w", err)
	}
	opened, err := cluster.Open(started.Kubeconfig, p.options)
	if err != nil {
		return nil, err
	}
	if started.NoHome != "" {
		opened.DoWithoutHome(started.NoHome, started.Refused)
	}
	return opened, nil
}

func (p *provider) Stop(ctx context.Context) error {
	if p.registry == nil {
		return nil
	}
	if p.stopHeartbeat != nil {
		defer p.stopHeartbeat()
	}
	if p.options.Audit {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.options.Config.Interval("default", "wait-pod-gone").Timeout+p.answer())
		defer cancel()
	}
	events, readErr := p.registry.Events(ctx, p.options.RunID)
	saveErr := errors.Join(readErr, p.options.SaveFile("existing-events.log", events))
	if p.options.SkipCleanup {
		p.options.Say("Leaving what is labelled %s=%s; \"aftermath down\" with the same config removes it.", proxy.RunLabel, p.options.RunID)
		return saveErr
	}
	return errors.Join(saveErr, p.registry.Remove(ctx, p.options.RunID))
}

func (p *provider) Up(context.Context) (string, error) {
	return "", errors.New(`"up" does not apply to the existing provider, whose cluster is already there; use "aftermath run"`)
}

func (p *provider) Down(ctx context.Context) error {
	found, err := p.announce(ctx)
	if err != nil {
		return err
	}
	registry, err := runs.Open(found.REST, p.options.Config)
	if err != nil {
		return err
	}
	return registry.RemoveDead(ctx, p.options.Say)
}

func (p *provider) Images() []string { return cluster.Images(p.options.Config.Existing) }

func (p *provider) Traits() provision.Traits {
	return provision.Traits{Borrowed: true, PullsWorkloadImages: true}
}

// announce says which cluster is about to be changed.
func (p *provider) announce(ctx context.Context) (*target.Target, error) {
	found, err := target.Find(p.options.Config)
	if err != nil {
		return nil, err
	}
	version, err := found.Version(ctx)
	if err != nil {
		return nil, err
	}
	p.options.Say("Cluster: %s", found)
	if warning := target.Warning(version); warning != "" {
		p.options.Say("Warning: %s", warning)
	}
	return found, nil
}
