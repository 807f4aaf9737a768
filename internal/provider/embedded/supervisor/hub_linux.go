package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"

	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/controlplane"
)

const bridgeName = "nodes"

type hub struct {
	hubOrders
	plane *controlplane.Plane
	// health ends, with the cause, when the cluster fails for good.
	health context.Context
	fail   context.CancelCauseFunc
	// ready is closed once the cluster runs pods.
	ready chan struct{}

	mutex       sync.Mutex
	runs        map[string]*run
	machines    map[int]*machine
	imageStores map[imageStoreKey]func() (string, error)
	lastID      int
	lastSlot    int
	networks    privateNetworks
}

// Hub is the first process of a cluster's namespaces. It returns only on failure.
func Hub(input io.Reader) error {
	h := &hub{ready: make(chan struct{}), runs: map[string]*run{}, machines: map[int]*machine{}, imageStores: map[imageStoreKey]func() (string, error){}}
	if err := json.NewDecoder(input).Decode(&h.hubOrders); err != nil {
		return err
	}
	calls, callsErr := unixrpc.Inherit(hubSocketFD)
	hostPort, portErr := unixrpc.Inherit(hostPortFD)
	if err := errors.Join(callsErr, portErr); err != nil {
		return err
	}
	h.health, h.fail = context.WithCancelCause(context.Background())
	// A hub that could not start stays, to tell its callers why.
	go func() {
		if err := h.start(h.health, hostPort); err != nil {
			h.fail(err)
			return
		}
		close(h.ready)
	}()
	unixrpc.Serve(calls, h.handle)
	return net.ErrClosed
}

func (h *hub) handle(ctx context.Context, r Request, files []*os.File) (answer Response, err error) {
	switch r.Verb {
	case verbJoin:
		return answer, h.join(ctx, r.Run, r.Join)
	case Leave:
		if joined := h.run(r.Run); joined != nil {
			return answer, joined.leave()
		}
		return answer, errEnded(r.Run)
	case Logs:
		answer.Logs, err = h.logs(r.Run)
		return answer, err
	case Watch:
		select {
		case <-ctx.Done():
		case <-h.health.Done():
		}
	}
	if err := context.Cause(h.health); err != nil {
		return answer, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.health, cancel)()
	if answer, err = h.serve(ctx, r, files); err != nil && h.health.Err() != nil {
		err = context.Cause(h.health)
	}
	return answer, err
}

func (h *hub) serve(ctx context.Context, r Request, files []*os.File) (answer Response, err error) {
	var m *machine
	switch r.Verb {
	case Watch:
	case Keep:
		err = os.WriteFile(h.Dir.keptMarker(), []byte(r.Fingerprint), 0o644)
	case Preload:
		_, err = h.imageStore("", r.Software)
	case InstanceID:
		if found := h.findLive(r.Name); found != nil && found.node != nil {
			answer.InstanceID = found.current().instanceID
		}
	case Find:
		if m = h.findLive(r.Name); m == nil {
			err = fmt.Errorf("the embedded cluster has no machine named %q", r.Name)
		}
	case Scratch:
		m, err = h.scratch(ctx, r.Run, r.Software, r.Name)
	case Companion:
		joined := h.run(r.Run)
		if joined == nil {
			return answer, errEnded(r.Run)
		}
		m, err = joined.companion()
	case Claim:
		m, err = h.claim(ctx, r.Run, r.Node)
	case Sync, CutPower:
		err = h.power(ctx, r)
	case Trial, Listen, AuditLog:
		m, err = h.serveTrials(ctx, r, files)
	case Release:
		err = h.release(r.ID)
	case Reboot, Destroy, Recreate:
		m, err = h.disturb(ctx, r)
	default:
		err = fmt.Errorf("this cluster's supervisor does not know %q; run \"aftermath down\"", r.Verb)
	}
	if m != nil && err == nil {
		answer.Machine = Machine{ID: m.id, Name: m.current().name, Socket: m.socket}
	}
	return answer, err
}

// prepare sets up the hub's namespaces and files.
func (h *hub) prepare(hostPort net.Listener) (err error) {
	if err := sandbox.Detach(); err != nil {
		return err
	}
	if err := sandbox.MountMemory(h.Dir.state()); err != nil {
		return err
	}
	if err := sandbox.NewBridge(bridgeName, controlplane.Address, controlplane.ServiceAddress.Addr()); err != nil {
		return err
	}
	if h.plane, err = controlplane.Prepare(h.Dir.state("control-plane")); err != nil {
		return err
	}
	if err := h.prepareTrial(); err != nil {
		return err
	}
	// With no kube-proxy, this is the one Service that pods can reach.
	service, err := net.Listen("tcp", controlplane.ServiceAddress.String())
	if err != nil {
		return err
	}
	go unixrpc.Accept(service, forwardToAPIServer)
	go unixrpc.Accept(hostPort, forwardToAPIServer)

	kubeconfig, err := h.plane.Authority.Kubeconfig("https://"+hostPort.Addr().String(), "aftermath", controlplane.AdminGroup)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(h.Dir.Kubeconfig(), kubeconfig, 0o600), os.Chown(h.Dir.Kubeconfig(), h.OwnerUID, -1))
}

// forwardToAPIServer is the one way into a cluster: a listener stays in the
// network namespace in which it was made.
func forwardToAPIServer(outside net.Conn) {
	defer func() { _ = outside.Close() }()
	inside, err := net.Dial("tcp", controlplane.LocalEndpoint)
	if err != nil {
		return
	}
	defer func() { _ = inside.Close() }()
	go func() {
		_, _ = io.Copy(inside, outside)
		_ = inside.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(outside, inside)
}
