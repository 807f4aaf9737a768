package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
)

// A trial's cluster is a hub within the hub. It needs no new rights, shares the
// image store, and goes with its run as any machine does.
func (h *hub) isTrial() bool { return h.Parent != "" }

// trialWeight counts a control plane and a node, as clusterWeight does a whole run.
const trialWeight = 2

func (h *hub) serveTrials(ctx context.Context, r Request, files []*os.File) (m *machine, err error) {
	var wanted *os.File
	switch {
	case len(files) != 1:
		return nil, fmt.Errorf("%q comes with one file", r.Verb)
	case r.Verb == Trial:
		return h.newTrial(ctx, r, files[0])
	case r.Verb == Listen:
		wanted, err = listenOnLoopback()
	default:
		wanted, err = os.Open(h.plane.AuditLog())
	}
	if err != nil {
		return nil, err
	}
	return nil, errors.Join(unixrpc.Deliver(files[0], wanted), wanted.Close())
}

// newTrial does not wait for the cluster. Its caller joins it for that.
func (h *hub) newTrial(ctx context.Context, r Request, port *os.File) (*machine, error) {
	orders := hubOrders{Settings: r.Cluster, Parent: h.Dir}
	orders.OwnerUID = h.OwnerUID
	orders.Worker.Archives = slices.Concat(orders.Worker.Archives, r.Archives)
	storeOwner := ""
	if len(r.Archives) > 0 {
		storeOwner = r.Run
	}
	var err error
	if orders.ImageStore, err = h.imageStore(storeOwner, orders.Worker); err != nil || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	m := &machine{run: r.Run}
	return h.create(m, func() error {
		orders.Dir = h.Dir.Trial(m.id)
		orders.Cgroup = h.Cgroup.Child(orders.Dir.name())
		return m.startTrial(orders, port)
	})
}

func (m *machine) startTrial(orders hubOrders, port *os.File) error {
	var first *os.Process
	var exited <-chan struct{}
	m.stopTrial = func() error {
		if first != nil {
			if err := sandbox.KillNamespace(first, exited, orders.Cgroup); err != nil {
				return err
			}
		}
		return errors.Join(orders.Cgroup.Remove(), orders.Dir.discard())
	}
	if err := errors.Join(os.Mkdir(string(orders.Dir), 0o755), orders.Cgroup.Create(), orders.Cgroup.Weigh(trialWeight)); err != nil {
		return err
	}
	log, err := openLog(orders.Dir.Log())
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	first, exited, err = startHub(orders, port, log)
	return errors.Join(err, log.Chown(orders.OwnerUID, -1))
}

// prepareTrial keeps the image store, and lets go of the parent's other mounts,
// which would keep the disks of its machines alive.
func (h *hub) prepareTrial() error {
	if !h.isTrial() {
		return nil
	}
	inherited := h.ImageStore
	h.ImageStore = h.Dir.state("images")
	return errors.Join(
		os.Mkdir(h.ImageStore, 0o755),
		os.NewSyscallError("keeping the image store", unix.Mount(inherited, h.ImageStore, "", unix.MS_BIND, "")),
		os.NewSyscallError("dropping the parent's mounts", unix.Unmount(h.Parent.state(), unix.MNT_DETACH)),
		h.plane.PrepareTrial())
}
