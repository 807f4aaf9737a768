package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	restartDelay = time.Second
	stopPatience = 10 * time.Second
)

// Service is a program that init keeps running, once it has been started.
type Service struct {
	Name string
	Args []string
	// Notifies makes Start wait for the program's sd_notify message.
	Notifies bool
}

// Action is something to do to a service.
type Action string

// The actions.
const (
	Query Action = "query"
	Start Action = "start"
	// Stop sends SIGTERM, and SIGKILL if that is not enough.
	Stop Action = "stop"
	Kill Action = "kill"
)

// Status is the state of a service.
type Status struct {
	// Active is true from Start to Stop, also while a restart is pending.
	Active bool
	// PID is zero when no process runs.
	PID int
	// Deaths counts the times that it ended without being asked to.
	Deaths       int
	LastExitCode int
}

type service struct {
	Service
	children *children
	streams  []*os.File

	mutex   sync.Mutex
	status  Status
	current *child
}

func newService(definition Service, log *os.File, children *children) (*service, error) {
	fd, err := unix.FcntlInt(log.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	log = os.NewFile(uintptr(fd), definition.Name)
	nothing, err := os.Open(os.DevNull)
	return &service{Service: definition, children: children, streams: []*os.File{nothing, log, log}}, err
}

func (s *service) control(ctx context.Context, action Action) (status Status, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch action {
	case Query:
	case Start:
		if !s.status.Active {
			err = s.launch(ctx)
		}
	case Stop:
		s.halt(syscall.SIGTERM)
	case Kill:
		s.halt(syscall.SIGKILL)
	default:
		err = fmt.Errorf("unknown action %q", action)
	}
	return s.status, err
}

func (s *service) launch(ctx context.Context) error {
	var env []string
	ready := make(chan struct{})
	if s.Notifies {
		address := fmt.Sprintf("@notify-%s-%d", s.Name, time.Now().UnixNano())
		socket, err := net.ListenPacket("unixgram", address)
		if err != nil {
			return err
		}
		defer func() { _ = socket.Close() }()
		env = []string{"NOTIFY_SOCKET=" + address}
		go func() {
			_, _, _ = socket.ReadFrom(make([]byte, 256)) // fails only once nobody waits
			close(ready)
		}()
	} else {
		close(ready)
	}
	process, err := s.children.start(s.Args, env, s.streams)
	if err != nil {
		return err
	}
	s.current, s.status.Active, s.status.PID = process, true, process.pid
	go s.restartAfter(process)
	select {
	case <-ready:
		return nil
	case <-process.exited:
		if !s.Notifies {
			return nil
		}
		return fmt.Errorf("%s exited with code %d before it was ready", s.Name, process.exitCode())
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *service) restartAfter(process *child) {
	<-process.exited
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.current != process {
		return
	}
	s.status.PID, s.status.LastExitCode = 0, process.exitCode()
	s.status.Deaths++
	_, _ = fmt.Fprintf(s.streams[2], "init: %s exited with code %d\n", s.Name, process.exitCode())
	time.AfterFunc(restartDelay, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.current != process {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
		defer cancel()
		if err := s.launch(ctx); err != nil {
			_, _ = fmt.Fprintf(s.streams[2], "init: restarting %s: %v\n", s.Name, err)
			s.status.Active = s.current != process
		}
	})
}

func (s *service) halt(sig syscall.Signal) {
	process := s.current
	s.current, s.status.Active, s.status.PID = nil, false, 0
	if process == nil {
		return
	}
	s.children.signalGroup(process, sig)
	select {
	case <-process.exited:
	case <-time.After(stopPatience):
		s.children.signalGroup(process, syscall.SIGKILL)
		<-process.exited
	}
}
