package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os/exec"
	"time"

	"golang.org/x/sync/errgroup"
)

// startLimit is far beyond any real start, even in an emulator. A component
// that dies is noticed at once.
const startLimit = 10 * time.Minute

// start brings the cluster up. All that does not need the API server happens
// while it starts. Its clients wait for it, since they back off for seconds
// after one failed call.
func (h *hub) start(ctx context.Context, hostPort net.Listener) error {
	began := time.Now()
	reached := func(what string) { log.Printf("%s after %s", what, time.Since(began).Round(time.Millisecond)) }
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if err := h.prepare(hostPort); err != nil {
		return err
	}
	if err := errors.Join(h.runComponent("etcd", h.Etcd, h.plane.EtcdArgs()), h.runComponent("kube-apiserver", h.APIServer, h.plane.APIServerArgs())); err != nil {
		return err
	}

	serving := make(chan struct{})
	group, ctx := errgroup.WithContext(ctx)
	for i := range h.Workers {
		group.Go(func() error {
			worker, err := h.newNode(ctx, "", NodeOptions{Name: fmt.Sprintf("worker-%d", i+1), Software: h.Worker})
			if err != nil {
				return err
			}
			reached(worker.current().name + " booted")
			select {
			case <-serving:
			case <-ctx.Done():
				return ctx.Err()
			}
			defer reached(worker.current().name + " was ready")
			return h.bringNodeUp(ctx, worker)
		})
	}
	group.Go(func() error {
		if err := await(ctx, "kube-apiserver", h.plane.API.Ready); err != nil {
			return err
		}
		reached("kube-apiserver was ready")
		close(serving)
		err := errors.Join(
			h.runComponent("kube-controller-manager", h.ControllerManager, h.plane.ControllerManagerArgs(h.ApproveCertificates)),
			h.runComponent("kube-scheduler", h.Scheduler, h.plane.SchedulerArgs()),
			h.plane.API.AllowBootstrap(ctx))
		if err != nil {
			return err
		}
		defer reached("the controllers were ready")
		return await(ctx, "kube-controller-manager", h.plane.API.AdmitsPods)
	})
	return group.Wait()
}

// runComponent starts a part of the control plane, whose death fails the cluster.
func (h *hub) runComponent(name, program string, args []string) error {
	output, err := openLog(h.Dir.state("logs", clusterLogs, "control-plane", name+".log"))
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	command := exec.Command(program, args...)
	command.Stdout, command.Stderr, command.Dir = output, output, h.Dir.state()
	if err := command.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	go func() {
		_ = command.Wait()
		h.fail(fmt.Errorf("the embedded cluster's %s died (%s). Its log ends:\n%s", name, command.ProcessState, tail(output.Name())))
	}()
	return nil
}

// hopeless marks a state that no waiting will improve.
type hopeless struct{ error }

// await asks until check returns nil, often at first and then less so.
func await(ctx context.Context, what string, check func(context.Context) error) error {
	began := time.Now()
	var last error
	for {
		err := check(ctx)
		if final, ok := errors.AsType[hopeless](err); ok {
			return final.error
		} else if err == nil {
			return nil
		} else if ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready after %s: %w", what, time.Since(began).Round(time.Second), errors.Join(last, ctx.Err()))
		case <-time.After(25*time.Millisecond + min(time.Since(began)/100, time.Second)):
		}
	}
}
