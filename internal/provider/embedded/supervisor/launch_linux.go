package supervisor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/aftermath-e2e/aftermath/internal/machine/cgrouptree"
	"github.com/aftermath-e2e/aftermath/internal/machine/unixrpc"
)

// Start reads Settings and leaves a warden running, in a session of its own so
// that no signal for the run's process group or terminal reaches it.
func Start(input io.Reader) error {
	encoded, err := io.ReadAll(input)
	if err != nil {
		return err
	}
	var settings Settings
	if err := json.Unmarshal(encoded, &settings); err != nil {
		return fmt.Errorf("reading the settings: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{self, WardenArgument}
	if cgrouptree.SystemdOwned() {
		args = append([]string{"systemd-run", "--scope", "--quiet", "--collect", "--property=Delegate=yes", "--unit=" + settings.Dir.name(), "--"}, args...)
	}
	warden := exec.Command(args[0], args[1:]...)
	warden.Stdin, warden.Dir, warden.Env = bytes.NewReader(encoded), "/", []string{}
	warden.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := warden.StdoutPipe()
	if err != nil {
		return err
	}
	warden.Stderr = warden.Stdout
	if err := warden.Start(); err != nil {
		return err
	}
	said, err := io.ReadAll(output)
	if bytes.HasSuffix(said, []byte(started)) {
		return nil
	}
	return errors.Join(errors.New(string(bytes.TrimSpace(said))), err, warden.Wait())
}

// The listeners that the hub inherits.
const (
	hubSocketFD = 3 + iota
	hostPortFD
)

func listenOnLoopback() (*os.File, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer func() { _ = listener.Close() }()
	return listener.File()
}

func startHub(orders hubOrders, port, log *os.File) (*os.Process, <-chan struct{}, error) {
	socket, err := unixrpc.Listen(orders.Dir.socket(), orders.OwnerUID)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = socket.Close() }()

	hub := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{os.Args[0], HubArgument}, Env: []string{},
		Stdout: log, Stderr: log, ExtraFiles: []*os.File{socket, port},
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS,
			Pdeathsig:  syscall.SIGKILL,
		},
	}
	input, err := hub.StdinPipe()
	if err == nil {
		err = hub.Start()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("making the cluster's namespaces: %w", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = hub.Wait()
		close(exited)
	}()
	own := orders.Cgroup.Child("control-plane")
	if err := errors.Join(own.Create(), own.Add(hub.Process.Pid)); err != nil {
		return hub.Process, exited, err
	}
	return hub.Process, exited, json.NewEncoder(input).Encode(orders)
}
