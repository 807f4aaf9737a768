// Package clusterapi turns a cluster that the suite made into a management
// cluster. It runs the four real Cluster API controllers, with upstream's
// in-memory backend, as plain processes beside the API server.
package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
	capi "sigs.k8s.io/cluster-api/test/framework"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

// Programs are what Start runs, for providers to build ahead.
var Programs = []programs.Program{programs.CAPICore, programs.CAPIBootstrap, programs.CAPIControlPlane, programs.CAPIInfrastructure}

// Options says where the controllers run. It is the same in every process of a run.
type Options struct {
	// Cluster also gives the controllers their credentials.
	Cluster capi.ClusterProxy
	// Machine is in the API server's network namespace and lives for the whole
	// run. The controllers listen on all its interfaces. It is never released here.
	Machine proxy.Machine
	// Server is the API server's URL on Machine.
	Server   string
	Programs *programs.Store

	RunID, RunDir, Artifacts string
	// Keep makes Stop leave the controllers running: their machines exist only in their memory.
	Keep bool
}

const (
	startLockFile = "cluster-api-start.lock"
	lockPoll      = 100 * time.Millisecond
	startTimeout  = 5 * time.Minute
)

// management is one process's view of the controllers.
type management struct {
	capi.ClusterProxy
	options Options
	host    *remote.Host
}

// Start returns the management cluster. The first call of a run, in whichever
// process, installs Cluster API and starts the controllers.
func Start(ctx context.Context, options Options) (proxy.Management, error) {
	lock := flock.New(filepath.Join(options.RunDir, startLockFile))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("waiting for the Cluster API controllers: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	m, err := connect(ctx, options)
	if err != nil {
		return nil, err
	}
	tenancy, err := m.takeTurn(ctx)
	if err != nil {
		return nil, fmt.Errorf("reserving the cluster for this run's Cluster API controllers: %w", err)
	}
	if !tenancy.Serving {
		if err := m.start(ctx, tenancy); err != nil {
			return nil, fmt.Errorf("starting Cluster API: %w", err)
		}
	}
	return m, nil
}

// Started reports whether the run has called Start, and so needs Stop.
func Started(runDir string) bool {
	_, err := os.Stat(filepath.Join(runDir, startLockFile))
	return err == nil
}

// Stop saves the controllers' logs and ends them. The CRDs stay.
func Stop(ctx context.Context, options Options) error {
	m, err := connect(ctx, options)
	if err != nil {
		return err
	}
	tenancy, err := m.readTenancy(ctx)
	if err != nil || tenancy.RunID != options.RunID {
		return err
	}
	var failures []error
	for program, started := range tenancy.Processes {
		failures = append(failures, m.saveLog(ctx, program, started))
	}
	if options.Keep {
		return errors.Join(failures...)
	}
	for _, started := range tenancy.Processes {
		failures = append(failures, m.kill(ctx, started))
	}
	failures = append(failures, m.host.Remove(ctx, secretsDir), m.uninstall(ctx))
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("stopping Cluster API: %w", err)
	}
	return m.endTenancy(ctx)
}

func connect(ctx context.Context, options Options) (*management, error) {
	host, err := remote.Attach(ctx, options.Machine, options.Programs)
	if err != nil {
		return nil, fmt.Errorf("opening the machine for the Cluster API controllers: %w", err)
	}
	return &management{ClusterProxy: options.Cluster, options: options, host: host}, nil
}

func (m *management) start(ctx context.Context, tenancy *tenancyRecord) error {
	// A run that died leaves its controllers, which may be other builds than ours.
	for _, started := range tenancy.Processes {
		if err := m.kill(ctx, started); err != nil {
			return err
		}
	}
	authority, err := m.putSecrets(ctx)
	if err != nil {
		return err
	}

	paths := make([]string, len(controllers))
	group, groupCtx := errgroup.WithContext(ctx)
	for i, c := range controllers {
		group.Go(func() error { return m.install(groupCtx, c, authority) })
		group.Go(func() (err error) {
			paths[i], err = m.host.PutProgram(groupCtx, c.program)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	for i, c := range controllers {
		if err := m.launch(ctx, c, paths[i], tenancy); err != nil {
			return err
		}
	}
	for _, c := range controllers {
		if err := m.awaitServing(ctx, c, tenancy); err != nil {
			return err
		}
	}
	tenancy.Serving = true
	return m.writeTenancy(ctx, tenancy)
}

// KillControlPlaneController implements proxy.Management.
func (m *management) KillControlPlaneController(ctx context.Context) error {
	tenancy, err := m.readTenancy(ctx)
	if err != nil {
		return err
	}
	victim := tenancy.Processes[controlPlane.program]
	if err := m.host.Adopt(victim.Started).Signal(ctx, remote.SIGKILL); err != nil {
		return fmt.Errorf("killing %s: %w", controlPlane.program, err)
	}
	if err := errors.Join(m.kill(ctx, victim), m.saveLog(ctx, controlPlane.program, victim)); err != nil {
		return err
	}
	if err := m.launch(ctx, controlPlane, victim.Path, tenancy); err != nil {
		return err
	}
	return m.awaitServing(ctx, controlPlane, tenancy)
}
