package kindcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/imagearchive"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/machine/relay"
	"github.com/aftermath-e2e/aftermath/internal/provider/clusterapi"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// trial is a further kind cluster, of the run's node image and on its scratch
// network. Its containers have that cluster's label, and so go with it.
type trial struct {
	*Cluster
	// lifetime ends with Release, and ends the commands that were left running.
	lifetime context.Context
	end      context.CancelFunc
	logs     sync.Once
	// controllers is nil until they are asked for.
	controllers *clusterapi.Host
}

func (c *Cluster) trialsDir() string { return filepath.Join(c.dir, "trials", c.options.RunID) }

// NewTrialCluster implements trialcluster.Maker.
func (c *Cluster) NewTrialCluster(ctx context.Context, options trialcluster.Options) (trialcluster.Cluster, error) {
	for _, name := range options.Archives {
		archive, err := imagearchive.Open(name)
		if err != nil {
			return nil, err
		}
		_ = archive.Close()
	}
	t := &trial{Cluster: At(filepath.Join(c.trialsDir(), c.name+"-trial-"+rand.String(5)), c.options)}
	t.parent, t.record = c, c.record
	t.Trial, t.OwnApprover = true, false
	t.lifetime, t.end = context.WithCancel(context.Background())
	if err := t.make(ctx, options.Archives); err != nil {
		return nil, provision.Undo(ctx, undoTimeout, fmt.Errorf("making a trial's cluster: %w", err), t.Release)
	}
	return t, nil
}

func (t *trial) Listen(ctx context.Context) (net.Listener, string, error) {
	controlPlane, err := t.machine(t.ControlPlane())
	if err != nil {
		return nil, "", err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	context.AfterFunc(t.lifetime, func() { _ = listener.Close() })
	link, streams := net.Pipe()
	go func() {
		_ = controlPlane.Exec(t.lifetime, proxy.Command{Args: []string{relayPath}, Stdin: streams, Stdout: streams})
		_ = streams.Close()
	}()
	defer context.AfterFunc(ctx, func() { _ = link.SetReadDeadline(time.Now()) })()
	address, err := relay.Connect(link, listener.Addr().String())
	if err != nil {
		return nil, "", errors.Join(err, link.Close(), listener.Close())
	}
	return listener, address, nil
}

func (t *trial) AuditLog(ctx context.Context) (io.ReadCloser, error) {
	controlPlane, err := t.machine(t.ControlPlane())
	if err != nil {
		return nil, err
	}
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		writer.CloseWithError(controlPlane.Exec(ctx, proxy.Command{Args: []string{"tail", "--lines=+1", "--follow", auditLogPath}, Stdout: writer}))
	}()
	return reader, nil
}

func (t *trial) ClusterAPI(ctx context.Context) (proxy.Management, error) {
	t.controllers = new(clusterapi.InTrial(t.options, t.name, t.Kubeconfig(), t.Server(),
		func(context.Context) (proxy.Machine, error) { return t.machine(t.ControlPlane()) }))
	return t.controllers.ClusterAPI(ctx)
}

func (t *trial) Release(ctx context.Context) (err error) {
	t.end()
	t.logs.Do(func() {
		if t.SaveLogs(ctx); t.controllers != nil {
			err = t.controllers.StopClusterAPI(ctx)
		}
	})
	return errors.Join(err, removeTrial(ctx, t.dir))
}

func removeTrial(ctx context.Context, dir string) error {
	ids, err := docker.List(ctx, "ps", "--all", "--quiet", "--filter", "label="+kindClusterLabel+"="+filepath.Base(dir))
	if err == nil {
		err = removeContainers(ctx, ids...)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// removeTrials takes away the clusters that this run's trials did not release.
func (c *Cluster) removeTrials(ctx context.Context) error {
	trials, _ := os.ReadDir(c.trialsDir()) // absent if the run made none
	for _, entry := range trials {
		if err := removeTrial(ctx, filepath.Join(c.trialsDir(), entry.Name())); err != nil {
			return err
		}
	}
	return os.RemoveAll(c.trialsDir())
}
