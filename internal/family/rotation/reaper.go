package rotation

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/reaper"
)

const reaperLogFile = "node-reaper.log"

// reaperProcess is the reference reaper, run on the suite's machine for one spec's node names.
type reaperProcess struct {
	args    []string
	logFile string
	gate    *gate

	command *exec.Cmd
	exited  chan struct{}
}

func (s *Scenario) startReaper(ctx context.Context, nodeNames string, lookup []string) error {
	program, err := s.t.Programs.Get(ctx, programs.Reaper, programs.Host())
	if err != nil {
		return err
	}
	gate, err := openGate(s.t.Cluster.GetRESTConfig())
	if err != nil {
		return err
	}
	kubeconfig := filepath.Join(s.dir, "kubeconfig")
	s.reaper = &reaperProcess{
		args: slices.Concat([]string{
			program.Path, "--kubeconfig", kubeconfig, "--node-names", nodeNames, "--retry-interval=1s", "--stop-on-eof", "--",
		}, lookup),
		logFile: filepath.Join(s.dir, reaperLogFile),
		gate:    gate,
	}
	s.t.Always(func(context.Context) error {
		s.reaper.kill()
		s.t.Save(reaperLogFile, s.reaper.log())
		return gate.server.Close()
	})
	s.subjectVersion = program.Version

	if err := clientcmd.WriteToFile(kube.Kubeconfig("gate", clientcmdapi.Cluster{Server: gate.url}, clientcmdapi.AuthInfo{}), kubeconfig); err != nil {
		return err
	}
	return s.reaper.start(ctx, s.t.Interval("wait-start"))
}

func (p *reaperProcess) start(ctx context.Context, within config.Interval) error {
	earlier := len(p.log())
	log, err := os.OpenFile(p.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	command := exec.Command(p.args[0], p.args[1:]...)
	command.Env, command.Stdout, command.Stderr = probe.WithoutAmbientCluster(os.Environ()), log, log
	// The kernel closes this pipe however the suite dies, and --stop-on-eof does the rest.
	if _, err := command.StdinPipe(); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.command, p.exited = command, exited
	go func() {
		_ = command.Wait()
		close(exited)
	}()

	return poll.For(ctx, within, "the reaper to start", func(context.Context) (string, error) {
		if bytes.Contains(p.log()[earlier:], []byte(reaper.ReadyMessage)) {
			return "", p.check()
		}
		return "its log does not say that it is ready", p.check()
	})
}

// check fails if the reaper has exited by itself: a dead reaper deletes nothing,
// and so would pass half of the requirements.
func (p *reaperProcess) check() error {
	select {
	case <-p.exited:
		lines := strings.Split(strings.TrimSpace(string(p.log())), "\n")
		return errors.New("the reaper ended with " + p.command.ProcessState.String() + ": " + lines[len(lines)-1])
	default:
		return nil
	}
}

func (p *reaperProcess) kill() {
	if p.command != nil {
		_ = p.command.Process.Kill()
		<-p.exited
		p.command, p.exited = nil, nil
	}
}

// log is empty before the first start.
func (p *reaperProcess) log() []byte {
	content, _ := os.ReadFile(p.logFile)
	return content
}
