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

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	capi "sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/filelock"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// Programs are what ClusterAPI runs, for providers to build ahead.
var Programs = []programs.Program{programs.CAPICore, programs.CAPIBootstrap, programs.CAPIControlPlane, programs.CAPIInfrastructure}

// Unthrottled is for a cluster that the suite made, whose API server is nobody else's.
var Unthrottled = capi.WithRESTConfigModifier(func(c *rest.Config) { c.QPS = -1 })

// Host says where the controllers run. It is the same in every process of a run.
type Host struct {
	provision.Options
	// ClusterProxy also gives the controllers their credentials.
	capi.ClusterProxy
	// Machine opens one in the API server's network namespace that lives for the whole
	// run. The controllers listen on all its interfaces. It is never released here.
	Machine func(context.Context) (proxy.Machine, error)
	// Server is the API server's URL on that machine.
	Server string
}

// InTrial gives the Host for a trial's cluster. Its controllers end with that
// cluster, so StopClusterAPI only saves their logs.
func InTrial(options provision.Options, name, kubeconfig, server string, machine func(context.Context) (proxy.Machine, error)) Host {
	options.RunDir, options.Artifacts, options.SkipCleanup = filepath.Join(options.RunDir, name), filepath.Join(options.Artifacts, name), true
	return Host{Options: options, ClusterProxy: capi.NewClusterProxy(name, kubeconfig, kube.Scheme(), Unthrottled), Server: server, Machine: machine}
}

const (
	startLockFile = "cluster-api-start.lock"
	startTimeout  = 5 * time.Minute
)

// management is one process's view of the controllers.
type management struct {
	Host
	host *remote.Host
	api  client.Client
}

// ClusterAPI returns the management cluster. The first call of a run, in whichever
// process, installs Cluster API and starts the controllers.
func (h Host) ClusterAPI(ctx context.Context) (proxy.Management, error) {
	if err := os.MkdirAll(h.RunDir, 0o700); err != nil {
		return nil, err
	}
	unlock, err := filelock.Take(ctx, filepath.Join(h.RunDir, startLockFile))
	if err != nil {
		return nil, err
	}
	defer unlock()

	m, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	reservation, err := m.takeTurn(ctx)
	if err != nil {
		return nil, fmt.Errorf("reserving the cluster for this run's Cluster API controllers: %w", err)
	}
	if !reservation.Serving {
		if err := m.start(ctx, reservation); err != nil {
			return nil, fmt.Errorf("starting Cluster API: %w", err)
		}
	}
	return m, nil
}

// StopClusterAPI saves the controllers' logs and ends them, if the run has started
// them. The CRDs stay. SkipCleanup leaves them running: their machines exist only in their memory.
func (h Host) StopClusterAPI(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(h.RunDir, startLockFile)); err != nil {
		return nil //nolint:nilerr // They were never started.
	}
	m, err := h.connect(ctx)
	if err != nil {
		return err
	}
	reservation, err := m.readReservation(ctx)
	if err != nil || reservation.RunID != h.RunID {
		return err
	}
	var failures []error
	for program, started := range reservation.Processes {
		failures = append(failures, m.saveLog(ctx, program, started))
	}
	if h.SkipCleanup {
		return errors.Join(failures...)
	}
	for _, started := range reservation.Processes {
		failures = append(failures, m.kill(ctx, started))
	}
	failures = append(failures, m.host.Remove(ctx, secretsDir), m.uninstall(ctx))
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("stopping Cluster API: %w", err)
	}
	return m.api.Delete(ctx, &reservation.stored)
}

func (h Host) connect(ctx context.Context) (*management, error) {
	machine, err := h.Machine(ctx)
	if err != nil {
		return nil, err
	}
	host, err := remote.Attach(ctx, machine, h.Programs)
	if err != nil {
		return nil, fmt.Errorf("opening the machine for the Cluster API controllers: %w", err)
	}
	api, err := kube.NewClient(h.GetRESTConfig())
	return &management{Host: h, host: host, api: api}, err
}

func (m *management) start(ctx context.Context, reservation *reservationRecord) error {
	// A run that died leaves its controllers, which may be other builds than ours.
	for _, started := range reservation.Processes {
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
		if err := m.launch(ctx, c, paths[i], reservation); err != nil {
			return err
		}
	}
	for _, c := range controllers {
		if err := m.awaitServing(ctx, c, reservation); err != nil {
			return err
		}
	}
	reservation.Serving = true
	return m.writeReservation(ctx, reservation)
}

// KillControlPlaneController implements proxy.Management.
func (m *management) KillControlPlaneController(ctx context.Context) error {
	reservation, err := m.readReservation(ctx)
	if err != nil {
		return err
	}
	victim := reservation.Processes[controlPlane.program]
	if err := m.host.Adopt(victim.Started).Signal(ctx, remote.SIGKILL); err != nil {
		return fmt.Errorf("killing %s: %w", controlPlane.program, err)
	}
	if err := errors.Join(m.kill(ctx, victim), m.saveLog(ctx, controlPlane.program, victim)); err != nil {
		return err
	}
	if err := m.launch(ctx, controlPlane, victim.Path, reservation); err != nil {
		return err
	}
	return m.awaitServing(ctx, controlPlane, reservation)
}
