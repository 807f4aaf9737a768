// Package kind is the provider whose nodes and scratch machines are kind's
// containers in a Docker engine.
package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/clusterapi"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/kindcluster"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

const (
	// An engine that the config asks for may be busy. One that is only a candidate
	// must not hold the choice of a provider up.
	enginePatience    = time.Minute
	candidatePatience = 5 * time.Second
)

type provider struct {
	options provision.Options

	// Start sets these for Stop.
	cluster *kindcluster.Cluster
	// release is nil if the cluster is the one that Up made.
	release func()
}

// New returns the kind provider.
func New(options provision.Options) provision.Provider {
	options.Progress = cmp.Or(options.Progress, io.Discard)
	return &provider{options: options}
}

func (p *provider) Name() string { return string(config.ProviderKind) }

func (p *provider) Check(ctx context.Context) error {
	if p.options.Config.Kubernetes != (config.Kubernetes{}) && !p.buildsImage() {
		return fmt.Errorf("the node image %s has Kubernetes programs of its own, so those of kubernetes.binaries or kubernetes.version would not be tested; set kind.image to %q",
			p.image(), buildImage)
	}
	patience := enginePatience
	if p.options.Config.Provider == config.ProviderAuto {
		patience = candidatePatience
	}
	if _, err := askEngine(ctx, patience); err != nil {
		return err
	}
	if p.buildsImage() {
		return nodeimage.Check(p.options.Programs)
	}
	return p.options.Programs.Check(programs.Linux(), programs.Probe)
}

func askEngine(ctx context.Context, patience time.Duration) (docker.Engine, error) {
	const instead = "on Debian with root, .ci/with-dockerd runs a command beside a private engine"
	if _, err := exec.LookPath("docker"); err != nil {
		return docker.Engine{}, errors.New("kind needs Docker, and there is no docker on PATH; install it (" + instead + ")")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	engine, err := docker.Info(ctx)
	if err != nil {
		return engine, fmt.Errorf("kind needs Docker, which did not answer: %w; start it, or check DOCKER_HOST (%s)", err, instead)
	}
	if engine.OSType != "linux" {
		return engine, fmt.Errorf("kind needs Linux containers, and this Docker engine runs %q ones; switch it to Linux containers", engine.OSType)
	}
	return engine, nil
}

func (p *provider) Start(ctx context.Context, needs []proxy.Capability) ([]byte, error) {
	home, err := p.home(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := p.settings(ctx)
	if err != nil {
		return nil, err
	}
	kept := home.cluster(home.keptName())
	running := kept.Running(ctx)
	if running && kept.Settings == settings {
		p.options.Say("Using the kind cluster %s, which \"aftermath up\" made", kept.Name())
		p.cluster = kept
	} else {
		if running {
			p.options.Say("The kind cluster %s has another node image or rotation.reaper, so this run makes its own", kept.Name())
		}
		name := newName()
		unlock, err := filelock.Take(ctx, home.lockFile(name))
		if err != nil {
			return nil, err
		}
		p.release = func() { home.release(name, unlock) }
		p.cluster = home.cluster(name)
		if err := p.cluster.Make(ctx, home.owner, settings); err != nil {
			return nil, err
		}
	}
	return []byte(p.cluster.Dir()), p.prepare(ctx, needs)
}

// prepare does the slow work now that would otherwise eat into a spec's time.
func (p *provider) prepare(ctx context.Context, needs []proxy.Capability) error {
	group, ctx := errgroup.WithContext(ctx)
	if slices.Contains(needs, proxy.Scratch) || slices.Contains(needs, proxy.Kubeadm) {
		group.Go(func() error {
			_, err := p.cluster.ScratchImage(ctx)
			return err
		})
	}
	if slices.Contains(needs, proxy.ClusterAPI) {
		group.Go(func() error {
			_, err := p.options.Programs.GetAll(ctx, p.cluster.Platform(), clusterapi.Programs...)
			return err
		})
	}
	if slices.Contains(needs, trialcluster.Capability) && p.options.Programs.Check(p.cluster.Platform(), kindcluster.TrialPrograms...) == nil {
		group.Go(func() error {
			_, err := p.options.Programs.GetAll(ctx, p.cluster.Platform(), kindcluster.TrialPrograms...)
			return err
		})
	}
	return group.Wait()
}

func (p *provider) Connect(_ context.Context, handle []byte) (proxy.Cluster, error) {
	machines := kindcluster.At(string(handle), p.options)
	if err := machines.Open(); err != nil {
		return nil, err
	}
	return newCluster(machines, p.options), nil
}

func (p *provider) Stop(ctx context.Context) error {
	if p.cluster == nil {
		return nil
	}
	defer func() {
		if p.release != nil {
			p.release()
		}
		p.cluster, p.release = nil, nil
	}()
	var err error
	if p.cluster.Open() == nil {
		err = newCluster(p.cluster, p.options).StopClusterAPI(ctx)
	}
	p.cluster.SaveLogs(ctx)
	if p.options.SkipCleanup {
		p.options.Say("Leaving the kind cluster %s, whose kubeconfig is %s; \"aftermath down\" removes it", p.cluster.Name(), p.cluster.Kubeconfig())
		return err
	}
	if p.release == nil {
		return errors.Join(err, p.cluster.RemoveRun(ctx))
	}
	return errors.Join(err, p.cluster.Remove(ctx))
}
