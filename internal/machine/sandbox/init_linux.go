package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
)

// LocalSocket is where programs inside a sandbox reach its init.
const LocalSocket = "/run/init.sock"

// request is a call to init. One field is set.
type request struct {
	// Exec comes with three files, the command's standard streams.
	Exec []string `json:",omitempty"`
	// Define comes with one file, the service's log.
	Define  *Service `json:",omitempty"`
	Control *control `json:",omitempty"`
}

type control struct {
	Service string
	Action  Action
}

type response struct {
	ExitCode int
	Status   Status
}

type initProcess struct {
	children *children
	services sync.Map // name -> *service
}

// Init is a sandbox's process 1. It returns only on failure.
func Init() error {
	// Handled signals neither end init nor stay ignored in its children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	_ = os.WriteFile("/proc/self/comm", []byte("init"), 0o644) // only for looks: it would be "exe"
	outer, err := unixrpc.Inherit(listenerFD)
	if err != nil {
		return err
	}
	inner, err := net.Listen("unix", LocalSocket)
	if err != nil {
		return err
	}
	process := &initProcess{children: reapChildren()}
	go unixrpc.Serve(inner, process.handle)
	unixrpc.Serve(outer, process.handle)
	return net.ErrClosed
}

func (p *initProcess) handle(ctx context.Context, r request, files []*os.File) (response, error) {
	switch {
	case len(r.Exec) > 0 && len(files) == 3:
		code, err := p.exec(ctx, r.Exec, files)
		return response{ExitCode: code}, err
	case r.Define != nil && len(files) == 1:
		defined, err := newService(*r.Define, files[0], p.children)
		if err == nil {
			p.services.Store(r.Define.Name, defined)
		}
		return response{}, err
	case r.Control != nil:
		found, ok := p.services.Load(r.Control.Service)
		if !ok {
			return response{}, fmt.Errorf("unit %s.service could not be found", r.Control.Service)
		}
		status, err := found.(*service).control(ctx, r.Control.Action)
		return response{Status: status}, err
	}
	return response{}, errors.New("no command was given")
}

func (p *initProcess) exec(ctx context.Context, args []string, streams []*os.File) (int, error) {
	command, err := p.children.start(args, nil, streams)
	if err != nil {
		return 0, err
	}
	select {
	case <-command.exited:
	case <-ctx.Done():
		p.children.signalGroup(command, syscall.SIGKILL)
		<-command.exited
	}
	return command.exitCode(), nil
}
