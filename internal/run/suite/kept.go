package suite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

// keptMark opens a kubeconfig that Up wrote, and may so write again.
const keptMark = "# Written by \"aftermath up\".\n"

// Up starts a cluster that later runs reuse, and copies its kubeconfig to a file if one is named.
func Up(ctx context.Context, settings Settings, kubeconfigCopy string, out io.Writer) (err error) {
	options, err := ProviderOptions(settings, nil, out)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(kubeconfigCopy); err == nil && len(old) > 0 && !bytes.HasPrefix(old, []byte(keptMark)) {
		return fmt.Errorf("%s exists, and \"aftermath up\" did not write it; name another file", kubeconfigCopy)
	}
	name, why, err := ChooseProvider(ctx, options)
	if err != nil {
		return err
	}
	closeRun, err := OpenRun(&options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeRun()) }()

	options.Say("Provider: %s (%s)", name, why)
	kubeconfig, err := NewProvider(name, options).Up(ctx)
	if err != nil {
		return err
	}
	if kubeconfigCopy != "" {
		content, err := os.ReadFile(kubeconfig)
		if err == nil {
			err = os.WriteFile(kubeconfigCopy, append([]byte(keptMark), content...), 0o600)
		}
		if err != nil {
			return fmt.Errorf("the cluster is up, with its kubeconfig in %s, but the copy failed: %w", kubeconfig, err)
		}
		kubeconfig = kubeconfigCopy
	}
	_, err = fmt.Fprintf(out, "The cluster is up, and runs will reuse it until \"aftermath down\". Its kubeconfig is %s\n", kubeconfig)
	return err
}

// Down removes what Up made and what dead runs left. With no provider named it
// does so for each that a run could have chosen.
func Down(ctx context.Context, settings Settings, out io.Writer) (err error) {
	options, err := ProviderOptions(settings, nil, out)
	if err != nil {
		return err
	}
	closeRun, err := OpenRun(&options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeRun()) }()

	names := []config.Provider{options.Config.Provider}
	if options.Config.Provider == config.ProviderAuto {
		names = autoCandidates
	}
	var refusals, failures []error
	for _, name := range names {
		provider := NewProvider(name, options)
		if err := provider.Check(ctx); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", name, err))
		} else if err := provider.Down(ctx); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		} else {
			options.Say("%s: no kept cluster and no dead run is left.", name)
		}
	}
	if len(refusals) == len(names) {
		return errors.Join(refusals...)
	}
	for _, refusal := range refusals {
		options.Say("Not looked at: %v", refusal)
	}
	return errors.Join(failures...)
}
