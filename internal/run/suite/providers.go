package suite

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/embedded"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/existing"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/kind"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

var providers = map[config.Provider]func(provision.Options) provision.Provider{
	config.ProviderEmbedded: embedded.New,
	config.ProviderKind:     kind.New,
	config.ProviderExisting: existing.New,
}

// autoCandidates leaves out existing: an ambient kubeconfig is never touched by accident.
var autoCandidates = []config.Provider{config.ProviderEmbedded, config.ProviderKind}

// ProviderOptions is what a provider needs outside a run. It checks as NewPlan does.
func ProviderOptions(settings Settings, cfg *config.Config, progress io.Writer) (provision.Options, error) {
	plan, err := NewPlan(settings, cfg)
	if err != nil {
		return provision.Options{}, err
	}
	return plan.Options(progress, nil)
}

// Options gives the provider a store that tells record of each program.
func (p *Plan) Options(progress io.Writer, record func(programs.Built) error) (provision.Options, error) {
	store, err := programs.NewStore(programs.Options{
		Binaries: p.Config.Kubernetes.Binaries, Kubernetes: p.Config.Kubernetes.Version,
		Progress: progress, Edits: p.subject.ProgramEdits(), Record: record,
	})
	if err != nil {
		return provision.Options{}, err
	}
	artifacts, err := filepath.Abs(p.Artifacts)
	return provision.Options{
		Config: p.Config, Programs: store, Artifacts: artifacts, Progress: progress, Sudo: p.Sudo, SkipCleanup: p.SkipCleanup,
	}, err
}

// NewProvider makes a built-in provider.
func NewProvider(name config.Provider, options provision.Options) provision.Provider {
	return providers[name](options)
}

// traitsOf gives none for a name that leaves the provider open.
func traitsOf(name config.Provider, cfg *config.Config) provision.Traits {
	if providers[name] == nil {
		return provision.Traits{}
	}
	return NewProvider(name, provision.Options{Config: cfg}).Traits()
}

// ChooseProvider names a provider that can run here, and says why if the choice
// was left open. It creates nothing.
func ChooseProvider(ctx context.Context, options provision.Options) (name config.Provider, why string, err error) {
	if err := options.Programs.CheckBinaries(ctx); err != nil {
		return "", "", err
	}
	if name = options.Config.Provider; name != config.ProviderAuto {
		if err := NewProvider(name, options).Check(ctx); err != nil {
			return "", "", fmt.Errorf("the %s provider cannot run: %w", name, err)
		}
		return name, "as configured", nil
	}

	why, refusals := "it can run here", ""
	for _, name := range autoCandidates {
		err := NewProvider(name, options).Check(ctx)
		if err == nil {
			return name, why, nil
		}
		why = fmt.Sprintf("%s cannot run: %v", name, err)
		refusals += fmt.Sprintf("\n  %s: %v", name, err)
	}
	return "", "", fmt.Errorf("no provider can run here:%s\n  existing: set USE_EXISTING_CLUSTER=true to test the cluster in your kubeconfig", refusals)
}
