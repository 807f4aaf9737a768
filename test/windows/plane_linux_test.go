package windows

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"

	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/selftest/testplane"
)

// plane is a real control plane on loopback, with no node.
type plane struct {
	client     kubernetes.Interface
	kubeconfig string
}

func startPlane(t *testing.T) plane {
	bare := testplane.Start(t)
	p := plane{client: kubernetes.NewForConfigOrDie(bare.Config), kubeconfig: bare.Kubeconfig}
	startDaemon(t, nil, bare.Program(t, programs.KubeControllerManager), "--kubeconfig", p.kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers=namespace-controller,serviceaccount-controller,root-ca-certificate-publisher-controller")
	return p
}

// startDaemon gives the program no variable but these, so it can find no other cluster.
func startDaemon(t *testing.T, variables []string, program string, args ...string) {
	daemon := exec.CommandContext(t.Context(), program, args...)
	daemon.Env = append(variables, "HOME="+t.TempDir())
	daemon.Stdout, daemon.Stderr = t.Output(), t.Output()
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	NewWithT(t).Expect(daemon.Start()).To(Succeed())
	t.Cleanup(func() { _ = daemon.Wait() }) // The context's end has killed it.
}

func writeFile(t *testing.T, name, content string) string {
	file := filepath.Join(t.TempDir(), name)
	NewWithT(t).Expect(os.WriteFile(file, []byte(content), 0o600)).To(Succeed())
	return file
}

// build builds into the repository's bin folder, where a second build finds nothing to do.
func build(t *testing.T, name string, args ...string) string {
	program, err := filepath.Abs("../../bin/" + name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	command := exec.CommandContext(t.Context(), "go", append([]string{"build", "-ldflags=-s -w", "-o", program}, args...)...)
	command.Dir, command.Env = "../..", append(command.Environ(), "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
	return program
}
