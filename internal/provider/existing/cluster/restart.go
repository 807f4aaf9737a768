package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/capture"
)

// nameLine is how a replace command says that the new machine has another name.
var nameLine = regexp.MustCompile(`(?m)^NODE_NAME=(.*)$`)

func (n *claimedNode) Reboot(ctx context.Context, options proxy.RebootOptions) error {
	if options.NewCertificate {
		return &proxy.Unsupported{Capability: proxy.Reboot, Reason: "the suite does not take a kubelet's certificate away on an existing cluster"}
	}
	node, err := n.prepareRestart(ctx, proxy.Reboot)
	if err != nil {
		return err
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if _, err := n.cluster.runCommand(ctx, "existing.reboot", n.cluster.settings.Reboot, node, ""); err != nil {
		return err
	}
	n.restarted, err = n.heartbeat(ctx)
	return err
}

func (n *claimedNode) Replace(ctx context.Context, options proxy.ReplaceOptions) error {
	old, err := n.prepareRestart(ctx, proxy.Replace)
	if err != nil {
		return err
	}
	if options.Between != nil {
		if err := options.Between(ctx); err != nil {
			return err
		}
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	c := n.cluster
	output, err := c.runCommand(ctx, "existing.replace", c.settings.Replace, old, options.Name)
	if err != nil {
		return err
	}
	name, err := announcedName(output, old.Name)
	if err != nil {
		return err
	}
	if name != old.Name {
		n.name, n.retired = name, append(n.retired, old)
		obstacle, err := c.registry.Hold(ctx, c.options.RunID, name)
		if err != nil {
			return err
		}
		if obstacle != "" {
			return fmt.Errorf("the machine that replaced %s was taken: %s", old.Name, obstacle)
		}
	}
	n.restarted, err = n.heartbeat(ctx)
	return err
}

// prepareRestart takes the suite's own pod off the machine, and returns its Node.
func (n *claimedNode) prepareRestart(ctx context.Context, capability proxy.Capability) (*corev1.Node, error) {
	if err := n.cluster.Supports(ctx, capability); err != nil {
		return nil, err
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.released {
		return nil, fmt.Errorf("%s has been given back", n.name)
	}
	for _, step := range []func(context.Context) error{n.endOutage, n.closeProbe, n.awaitReady} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return n.cluster.client.CoreV1().Nodes().Get(ctx, n.name, metav1.GetOptions{})
}

// runCommand runs one of the user's commands to its end even if the run is
// interrupted: stopped half-way, it could leave the user a machine short.
func (c *Cluster) runCommand(ctx context.Context, key string, args []string, node *corev1.Node, wantedName string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	limit := c.interval("wait-machines").Timeout
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env = append(os.Environ(), "NODE_NAME="+node.Name, "PROVIDER_ID="+node.Spec.ProviderID, "WANTED_NODE_NAME="+wantedName)
	command.WaitDelay = 5 * time.Second
	shieldFromTerminal(command)

	output, err := capture.Command(command)
	switch {
	case command.ProcessState != nil && command.ProcessState.Success():
		return output, nil // also if something that it started keeps its output open
	case ctx.Err() != nil:
		err = fmt.Errorf("it did not end within default/wait-machines (%s): %w", limit, err)
	}
	return "", fmt.Errorf("%s failed for %s: %w", key, node.Name, err)
}

func announcedName(output, oldName string) (string, error) {
	lines := nameLine.FindAllStringSubmatch(output, -1)
	if len(lines) == 0 {
		return oldName, nil
	}
	name := strings.TrimSpace(lines[len(lines)-1][1])
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		return "", fmt.Errorf("existing.replace printed NODE_NAME=%.100q, which cannot name a node: %s", name, problems[0])
	}
	return name, nil
}
