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

	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// starting is far beyond any real start, even in an emulator. A component that
// dies is noticed at once.
var starting = poll.Interval{Timeout: 10 * time.Minute, Poll: 40 * time.Millisecond}

// start brings the cluster up. All that does not need the API server happens
// while it starts. Its clients wait for it, since they back off for seconds
// after one failed call.
func (h *hub) start(ctx context.Context, hostPort net.Listener) error {
	began := time.Now()
	reached := func(what string) { log.Printf("%s after %s", what, time.Since(began).Round(time.Millisecond)) }
	ctx, cancel := context.WithTimeout(ctx, starting.Timeout)
	defer cancel()
	if err := h.prepare(hostPort); err != nil || h.MachinesOnly {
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
		if h.isTrial() {
			group.Go(func() error {
				defer reached("Services and DNS worked")
				return h.startServices(ctx)
			})
		}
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
	return h.runComponentUntil(context.Background(), name, program, args)
}

func (h *hub) runComponentUntil(ctx context.Context, name, program string, args []string) error {
	output, err := openLog(h.Dir.state("logs", clusterLogs, "control-plane", name+".log"))
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	command := exec.CommandContext(ctx, program, args...)
	command.Stdout, command.Stderr, command.Dir = output, output, h.Dir.state()
	if err := command.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	go func() {
		if _ = command.Wait(); ctx.Err() != nil {
			return
		}
		h.fail(fmt.Errorf("the embedded cluster's %s died (%s). Its log ends:\n%s", name, command.ProcessState, tail(output.Name())))
	}()
	return nil
}

// await waits until a component answers.
func await(ctx context.Context, what string, ask func(context.Context) error) error {
	return poll.For(ctx, starting, what, func(ctx context.Context) (string, error) { return poll.Obstacle(ask(ctx)) })
}
