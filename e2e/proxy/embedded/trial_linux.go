package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/clusterapi"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/controlplane"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// auditPause is short because a controller is killed on what the log says.
const auditPause = 5 * time.Millisecond

func checkTrialClusters() error {
	for _, tool := range []string{"iptables", "iptables-save", "iptables-restore"} {
		if !onMachines(tool) {
			return fmt.Errorf("kube-proxy uses this machine's %s, which is not in /usr/sbin or /sbin; install the package iptables", tool)
		}
	}
	return nil
}

type trialCluster struct {
	clusterapi.Host
	options provision.Options
	// place is what the run's hub has of it, and client calls its own hub.
	place  *machine
	client supervisor.Client

	// lifetime ends with Release, and closes what was opened in the cluster.
	lifetime context.Context
	end      context.CancelFunc
	released atomic.Bool
}

func (c *cluster) NewTrialCluster(ctx context.Context, options trialcluster.Options) (trialcluster.Cluster, error) {
	if err := c.Supports(ctx, trialcluster.Capability); err != nil {
		return nil, err
	}
	settings, err := trialSettings(ctx, c.Programs)
	if err != nil {
		return nil, err
	}
	archives := make([]string, len(options.Archives))
	for i, archive := range options.Archives {
		if archives[i], err = filepath.Abs(archive); err != nil {
			return nil, err
		}
	}
	made, err := c.client.StartTrial(ctx, settings, archives)
	if err != nil {
		return nil, fmt.Errorf("making a trial's cluster: %w", err)
	}
	t := &trialCluster{options: c.Options, place: newMachine(c.client, made), client: supervisor.Client{Dir: c.client.Dir.Trial(made.ID), Run: c.client.Run}}
	t.lifetime, t.end = context.WithCancel(context.Background())
	t.Host = clusterapi.InTrial(c.Options, filepath.Base(string(t.client.Dir)), t.Kubeconfig(), controlplane.LocalURL, companionIn(t.client))
	// What the run makes in this hub goes with the hub.
	joined, err := t.client.Join(ctx, supervisor.JoinOptions{SkipCleanup: true})
	if err != nil {
		return nil, provision.Undo(ctx, time.Minute, fmt.Errorf("starting a trial's cluster: %w", err), t.remove)
	}
	context.AfterFunc(t.lifetime, func() { _ = joined.Close() })
	return t, nil
}

func (t *trialCluster) Kubeconfig() string { return t.client.Dir.Kubeconfig() }

func (t *trialCluster) Access(ctx context.Context, nodeName string) (proxy.Machine, error) {
	return borrow(ctx, t.client, supervisor.Request{Verb: supervisor.Find, Name: nodeName})
}

func (t *trialCluster) Listen(ctx context.Context) (net.Listener, string, error) {
	socket, err := t.client.Fetch(ctx, supervisor.Listen)
	if err != nil {
		return nil, "", fmt.Errorf("listening beside the API server: %w", err)
	}
	defer func() { _ = socket.Close() }()
	listener, err := net.FileListener(socket)
	if err != nil {
		return nil, "", err
	}
	// An open socket would keep the cluster's network namespace.
	context.AfterFunc(t.lifetime, func() { _ = listener.Close() })
	return listener, listener.Addr().String(), nil
}

func (t *trialCluster) AuditLog(ctx context.Context) (io.ReadCloser, error) {
	file, err := t.client.Fetch(ctx, supervisor.AuditLog)
	if err != nil {
		return nil, fmt.Errorf("opening the audit log: %w", err)
	}
	context.AfterFunc(t.lifetime, func() { _ = file.Close() })
	return follower{file, ctx}, nil
}

// follower waits at the end of a file for more.
type follower struct {
	io.ReadCloser
	ctx context.Context
}

func (f follower) Read(into []byte) (int, error) {
	for {
		if n, err := f.ReadCloser.Read(into); !errors.Is(err, io.EOF) {
			return n, err
		}
		if err := poll.Sleep(f.ctx, auditPause); err != nil {
			return 0, err
		}
	}
}

// Release fails if a part of the control plane died: what was seen of such a cluster proves nothing.
func (t *trialCluster) Release(ctx context.Context) error {
	if t.released.Swap(true) {
		return t.place.Release(ctx)
	}
	_, failure := t.Access(ctx, supervisor.TrialNode)
	return errors.Join(failure, t.StopClusterAPI(ctx), t.remove(ctx))
}

func (t *trialCluster) remove(ctx context.Context) error {
	defer t.end()
	ownLog, err := os.Open(t.client.Dir.Log())
	if err == nil {
		defer func() { _ = ownLog.Close() }()
	}
	return errors.Join(saveLogs(ctx, t.options, t.client, ownLog, filepath.Join("embedded", filepath.Base(string(t.client.Dir)))), t.place.Release(ctx))
}
