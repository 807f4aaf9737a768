package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/machine/cgrouptree"
	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
)

// The arguments with which a program that boots sandboxes is started again. It
// must then call Enter and Init.
const (
	EnterArgument = "enter-sandbox"
	InitArgument  = "sandbox-init"
)

// listenerFD is where a sandbox's first process finds its socket.
const listenerFD = 3

// Spec describes one boot of a sandbox.
type Spec struct {
	Hostname string
	// Root is the path of a Disk's root.
	Root string
	// Cgroup is made at boot, and removed with the sandbox.
	Cgroup cgrouptree.Group
	// Link is nil for a sandbox in the caller's network namespace.
	Link *Link
	// Env is the whole environment of its commands and services.
	Env []string
	// Socket is where the user with OwnerUID can call the sandbox.
	Socket   string
	OwnerUID int
	// LoopDevices gives it the nodes in /dev that losetup needs.
	LoopDevices bool
	// LoopRecord is a file for FreeLoops, which is there while the sandbox runs.
	LoopRecord string
}

// Sandbox is a booted sandbox.
type Sandbox struct {
	Client
	spec    Spec
	process *os.Process
	exited  chan struct{}
	// fileSystems are the device numbers of its own.
	fileSystems []uint64
}

// Boot starts a sandbox. What its init prints goes to log.
func Boot(ctx context.Context, spec Spec, log *os.File) (*Sandbox, error) {
	s := &Sandbox{Client: Client{Socket: spec.Socket}, spec: spec, exited: make(chan struct{})}
	if err := s.boot(ctx, log); err != nil {
		return nil, errors.Join(fmt.Errorf("booting %s: %w", spec.Hostname, err), s.Kill())
	}
	return s, nil
}

func (s *Sandbox) boot(ctx context.Context, log *os.File) error {
	if err := s.spec.Cgroup.Create(); err != nil {
		return err
	}
	listener, err := unixrpc.Listen(s.spec.Socket, s.spec.OwnerUID)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	complaints, complain, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = complaints.Close() }()

	namespaces := uintptr(syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC)
	if s.spec.Link != nil {
		namespaces |= syscall.CLONE_NEWNET
	}
	first := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"init", EnterArgument}, Env: s.spec.Env,
		Stdout: log, Stderr: complain, ExtraFiles: []*os.File{listener},
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: namespaces, Setsid: true},
	}
	orders, err := first.StdinPipe()
	if err == nil {
		err = first.Start()
	}
	_ = complain.Close()
	if err != nil {
		return err
	}
	s.process = first.Process
	go func() {
		_ = first.Wait()
		close(s.exited)
	}()

	if err := s.spec.Cgroup.Add(s.process.Pid); err != nil {
		return err
	}
	if s.spec.Link != nil {
		if err := s.spec.Link.plugIn(s.process.Pid); err != nil {
			return err
		}
	}
	if err := json.NewEncoder(orders).Encode(s.spec); err != nil {
		return err
	}
	complaint, err := io.ReadAll(complaints)
	if len(complaint) > 0 {
		return errors.New(string(complaint))
	}
	return errors.Join(err, ctx.Err(), s.recordFileSystems())
}

// Kill ends every process of the sandbox at once, as a power cut does. The
// kernel then drops its mounts and its link.
func (s *Sandbox) Kill() error {
	if s.process != nil {
		if err := KillNamespace(s.process, s.exited, s.spec.Cgroup); err != nil {
			return fmt.Errorf("stopping %s: %w", s.spec.Hostname, err)
		}
	}
	_ = os.Remove(s.spec.Socket) // absent if the boot failed early
	return errors.Join(s.freeLoops(), s.spec.Cgroup.Remove())
}

// KillNamespace kills the first process of a PID namespace, and so all the
// others, which are in and beneath group. It returns once exited is closed.
func KillNamespace(first *os.Process, exited <-chan struct{}, group cgrouptree.Group) error {
	_ = first.Kill() // it may have died already
	const patience = time.Minute
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		select {
		case <-exited:
			return nil
		case <-time.After(100 * time.Millisecond):
			group.Thaw()
		}
	}
	return fmt.Errorf("some processes are still stuck in the kernel %s after SIGKILL", patience)
}
