package kindcluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

// undoTimeout bounds the removal of something that was made half-way.
const undoTimeout = time.Minute

// blueprint describes a machine to add. kind cannot add one to a cluster.
type blueprint struct {
	hostname string
	role     string
	image    string
	network  string
	env      []string
	// fromHost are flags for the host's folders and devices.
	fromHost []string
}

// What kind may give its nodes of the host. Which of them it does depends on the engine.
const (
	kernelModules = "/lib/modules"
	deviceMapper  = "/dev/mapper"
	fuseDevice    = "/dev/fuse"
)

// sameFromHost asks for those of the paths that one of kind's nodes got.
func sameFromHost(node docker.Container, paths ...string) (flags []string) {
	for _, bind := range node.HostConfig.Binds {
		if source, _, _ := strings.Cut(bind, ":"); slices.Contains(paths, source) {
			flags = append(flags, "--volume", bind)
		}
	}
	for _, device := range node.HostConfig.Devices {
		if slices.Contains(paths, device.PathOnHost) {
			flags = append(flags, "--device", device.PathOnHost)
		}
	}
	return flags
}

func checkHostname(name string) error {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return fmt.Errorf("%q cannot name a machine: %s", name, strings.Join(problems, "; "))
	}
	return nil
}

// createArgs asks for what kind gives its own nodes, but for a restart policy.
func (c *Cluster) createArgs(b blueprint) []string {
	args := []string{
		"create", "--name", c.containerName(b.hostname), "--hostname", b.hostname, "--network", b.network,
		"--label", kindClusterLabel + "=" + c.name,
		"--label", kindRoleLabel + "=" + b.role,
		"--label", proxy.RunLabel + "=" + c.options.RunID,
		"--tty", "--init=false", "--privileged", "--userns=host", "--cgroupns=private",
		"--security-opt", "seccomp=unconfined", "--security-opt", "apparmor=unconfined",
		"--tmpfs", "/tmp:exec", "--tmpfs", "/run", "--volume", "/var",
		"--sysctl", "net.ipv4.ip_forward=1",
		"--env", "KIND_EXPERIMENTAL_CONTAINERD_SNAPSHOTTER",
	}
	for _, variable := range b.env {
		args = append(args, "--env", variable)
	}
	return append(append(args, b.fromHost...), b.image)
}

// boot adds a machine and lets finish set it up. If either fails, nothing stays.
func (c *Cluster) boot(ctx context.Context, b blueprint, finish func(*machine) error) (_ *machine, err error) {
	if err := checkHostname(b.hostname); err != nil {
		return nil, err
	}
	// The engine would go on creating after a cancellation, and we would not know what.
	creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), bootTimeout)
	defer cancel()
	id, err := docker.Run(creating, c.createArgs(b)...)
	if err != nil {
		return nil, fmt.Errorf("making the machine %s: %w", b.hostname, err)
	}
	defer func() {
		if err != nil {
			err = provision.Undo(ctx, undoTimeout, fmt.Errorf("booting %s: %w", b.hostname, err), func(ctx context.Context) error { return removeContainers(ctx, id) })
		}
	}()
	if _, err := docker.Run(ctx, "start", id); err != nil {
		return nil, err
	}
	m, err := c.machine(b.hostname)
	if err != nil {
		return nil, err
	}
	if err := m.awaitBoot(ctx); err != nil {
		return nil, err
	}
	return m, finish(m)
}
