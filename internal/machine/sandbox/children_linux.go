package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
)

// children starts init's processes. Init must also reap every orphan, so one
// loop does all the waiting, which rules out exec.Cmd.
type children struct {
	mutex   sync.Mutex
	running map[int]*child
}

type child struct {
	pid    int
	exited chan struct{}
	status syscall.WaitStatus
}

// exitCode follows the shell's convention for a process that a signal ended.
func (c *child) exitCode() int {
	if c.status.Signaled() {
		return 128 + int(c.status.Signal())
	}
	return c.status.ExitStatus()
}

func reapChildren() *children {
	c := &children{running: map[int]*child{}}
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, syscall.SIGCHLD)
	go func() {
		for range deaths {
			c.reap()
		}
	}()
	return c
}

func (c *children) reap() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		} else if pid <= 0 {
			return
		}
		if known, ok := c.running[pid]; ok {
			delete(c.running, pid)
			known.status = status
			close(known.exited)
		}
	}
}

// start runs a program in a session of its own.
func (c *children) start(args, extraEnv []string, streams []*os.File) (*child, error) {
	program, err := exec.LookPath(args[0])
	if err != nil {
		return nil, err
	}
	attributes := &syscall.ProcAttr{Dir: "/", Env: append(os.Environ(), extraEnv...), Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, stream := range streams {
		attributes.Files = append(attributes.Files, stream.Fd())
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	pid, err := syscall.ForkExec(program, args, attributes)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", program, err)
	}
	c.running[pid] = &child{pid: pid, exited: make(chan struct{})}
	return c.running[pid], nil
}

// signalGroup signals a child's process group, unless its ID is free for reuse.
func (c *children) signalGroup(target *child, sig syscall.Signal) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.running[target.pid] == target {
		_ = syscall.Kill(-target.pid, sig) // it may be a zombie
	}
}
