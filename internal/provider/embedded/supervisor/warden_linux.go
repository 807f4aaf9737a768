package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/aftermath-e2e/aftermath/internal/machine/cgrouptree"
	"github.com/aftermath-e2e/aftermath/internal/machine/sandbox"
)

// The arguments with which the supervisor starts itself again.
const (
	WardenArgument = "warden"
	HubArgument    = "hub"
)

// started is all that a warden prints once the hub's socket takes calls.
const started = "started\n"

// clusterWeight is about how many of a cluster's processes are busy at once. By
// default all of them together would weigh as one, and starve beside a build.
const clusterWeight = 8

// hubOrders is what the warden tells the hub.
type hubOrders struct {
	Settings
	Cgroup cgrouptree.Group
	// Parent is set for a trial's hub, and ImageStore is then a folder of that hub's state.
	Parent     Dir
	ImageStore string
}

// Warden reads Settings, runs the hub, and removes the cluster when it is told
// to, when the hub dies, or when the owner dies without having kept it.
func Warden(input io.Reader) (err error) {
	// The hub's parent-death signal is tied to the thread that starts it.
	runtime.LockOSThread()
	syscall.Umask(0o022)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)

	var settings Settings
	if err := json.NewDecoder(input).Decode(&settings); err != nil {
		return err
	}
	dir := settings.Dir
	owner, err := unix.PidfdOpen(settings.OwnerPID, 0)
	if err != nil {
		return fmt.Errorf("watching the run's process (which takes Linux 5.3 or later): %w", err)
	}
	sweepErr := Sweep()
	unlock, err := dir.claim()
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, dir.remove()); err != nil {
			// Said before the lock goes, since that is when a client reads it.
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		unlock()
	}()

	stop, err := awaitStop(settings, owner)
	if err != nil {
		return err
	}
	log, err := openLog(dir.Log())
	if err != nil {
		return err
	}
	if sweepErr != nil {
		_, _ = fmt.Fprintln(log, "sweeping up after dead runs:", sweepErr)
	}
	group, err := makeCgroup(dir)
	if err != nil {
		return err
	}
	port, err := listenOnLoopback()
	if err != nil {
		return err
	}
	hub, exited, err := startHub(hubOrders{Settings: settings, Cgroup: group}, port, log)
	_ = port.Close()
	if hub != nil {
		defer func() { err = errors.Join(err, sandbox.KillNamespace(hub, exited, group)) }()
	}
	if err := errors.Join(err, log.Chown(settings.OwnerUID, -1)); err != nil {
		return err
	}
	fmt.Print(started)
	if err := errors.Join(unix.Dup3(int(log.Fd()), 1, 0), unix.Dup3(int(log.Fd()), 2, 0)); err != nil {
		return err
	}
	select {
	case <-stop:
	case <-signals:
	case <-exited:
	}
	return nil
}

func awaitStop(settings Settings, owner int) (<-chan struct{}, error) {
	path := settings.Dir.stopPipe()
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, os.NewSyscallError("mkfifo", err)
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	stop := make(chan struct{}, 2)
	go func() {
		_, _ = pipe.Read(make([]byte, 1))
		stop <- struct{}{}
	}()
	go func() {
		for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(owner), Events: unix.POLLIN}}, -1)
		}
		if _, err := os.Stat(settings.Dir.keptMarker()); err != nil {
			stop <- struct{}{}
		}
	}()
	return stop, pipe.Chown(settings.OwnerUID, -1)
}

func makeCgroup(dir Dir) (cgrouptree.Group, error) {
	findParent := cgrouptree.Parent
	if cgrouptree.SystemdOwned() {
		findParent = vacateScope
	}
	parent, err := findParent()
	if err != nil {
		return parent, err
	}
	group := parent.Child(dir.name())
	record, err := json.Marshal(group)
	if err == nil {
		err = os.WriteFile(dir.cgroupRecord(), record, 0o644)
	}
	if err == nil {
		err = group.Create()
	}
	if err == nil {
		err = group.Weigh(clusterWeight)
	}
	return group, err
}

// vacateScope moves the warden down in the scope that systemd gave it, so that
// the scope can have children with controllers. systemd removes what is left.
func vacateScope() (cgrouptree.Group, error) {
	scope, err := cgrouptree.Own()
	if err != nil {
		return scope, err
	}
	return scope, cgrouptree.Vacate(scope.Hierarchies[0].Dir, "warden")
}
