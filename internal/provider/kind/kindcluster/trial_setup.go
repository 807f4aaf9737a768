package kindcluster

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/imagearchive"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/trialsetup"
)

const (
	auditDir        = "/var/lib/audit"
	auditPolicyPath = auditDir + "/policy.yaml"
	auditLogPath    = auditDir + "/audit.log"
	relayPath       = proxy.ToolDir + "/" + string(programs.Relay)
)

// TrialPrograms are those that a trial's cluster has beyond its node image.
var TrialPrograms = []programs.Program{programs.KubeProxy, programs.CoreDNS, programs.Relay, programs.Busybox}

// podNetwork holds the subnet that the entry point gives each node.
var podNetwork = netip.MustParsePrefix("10.244.0.0/16")

// AuditDir and APIServerFlags are for the cluster's template.
func (record) AuditDir() string { return auditDir }

func (record) APIServerFlags() map[string]string {
	return trialsetup.APIServerFlags(auditPolicyPath, auditLogPath)
}

func (t *trial) make(ctx context.Context, archives []string) error {
	built, err := t.options.Programs.GetAll(ctx, t.Platform(), TrialPrograms...)
	if err != nil {
		return err
	}
	workload, err := images.Workload(ctx, t.options.Programs, t.Platform())
	if err != nil {
		return err
	}
	var controlPlane, worker *machine
	for _, step := range []func(context.Context) error{
		func(context.Context) error { return os.MkdirAll(t.dir, 0o700) },
		t.makeNodes,
		func(ctx context.Context) (err error) {
			if controlPlane, err = t.booted(ctx, t.ControlPlane()); err == nil {
				worker, err = t.booted(ctx, t.name+"-worker")
			}
			return err
		},
		func(ctx context.Context) error {
			return worker.importImages(ctx, append([]string{workload.Archive}, archives...))
		},
		func(ctx context.Context) error {
			return controlPlane.write(ctx, images.File{Path: auditPolicyPath, Content: []byte(trialsetup.AuditPolicy)},
				images.File{Path: relayPath, Source: built[programs.Relay].Path})
		},
		t.initControlPlane,
		t.joinWorkers,
		func(ctx context.Context) error { return t.startServices(ctx, controlPlane, worker, built) },
		func(ctx context.Context) error { return t.hide(ctx, controlPlane) },
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// hide leaves the control plane running without its kubelet. As a Node, its etcd's files would be judged.
func (t *trial) hide(ctx context.Context, controlPlane *machine) error {
	client, err := t.client()
	if err != nil {
		return err
	}
	if err := controlPlane.run(ctx, "systemctl", "stop", "kubelet"); err != nil {
		return err
	}
	// The garbage collector would take it a moment later, maybe after a spec's first look.
	if err := client.StorageV1().CSINodes().Delete(ctx, controlPlane.name, metav1.DeleteOptions{}); ctrlclient.IgnoreNotFound(err) != nil {
		return err
	}
	return t.forgetNodes(ctx, []string{controlPlane.name})
}

func (c *Cluster) booted(ctx context.Context, name string) (*machine, error) {
	m, err := c.machine(name)
	if err != nil {
		return nil, err
	}
	return m, m.awaitBoot(ctx)
}

func (m *machine) importImages(ctx context.Context, archives []string) error {
	for _, name := range archives {
		err := imagearchive.Import(name, func(input io.Reader, args ...string) error {
			_, err := m.output(ctx, input, args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// dnsCheck connects only once the rule is there, since the packet would otherwise go to the engine's host.
const dnsCheck = `iptables-save -t nat | grep -q 'kube-dns:dns-tcp.*DNAT' || { echo kube-proxy has no rule for it >&2; exit 1; }
timeout 2 bash -c ": </dev/tcp/$0/53"`

// startServices returns once CoreDNS takes connections through its Service.
func (t *trial) startServices(ctx context.Context, controlPlane, worker *machine, built map[programs.Program]programs.Built) error {
	client, err := t.client()
	if err != nil {
		return err
	}
	addresses := map[*machine]netip.Addr{}
	for _, m := range []*machine{controlPlane, worker} {
		node, err := client.CoreV1().Nodes().Get(ctx, m.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if addresses[m], err = internalAddress(node); err != nil {
			return err
		}
	}
	for _, object := range trialsetup.DNSService(addresses[controlPlane]) {
		request := client.CoreV1().RESTClient().Post().AbsPath(object.Path).SetHeader("Content-Type", "application/json")
		if err := request.Body([]byte(object.Body)).Do(ctx).Error(); err != nil {
			return err
		}
	}
	if err := controlPlane.run(ctx, "ip", "route", "add", podNetwork.String(), "via", addresses[worker].String()); err != nil {
		return err
	}
	corefile := images.File{Path: "/etc/kubernetes/Corefile", Content: trialsetup.Corefile("/etc/kubernetes/admin.conf")}
	if err := controlPlane.startService(ctx, built[programs.CoreDNS], corefile, "-conf="+corefile.Path); err != nil {
		return err
	}
	kubeconfig := images.File{Path: "/etc/kubernetes/kube-proxy.conf", Mode: 0o600}
	kubeconfig.Content, err = controlPlane.output(ctx, nil, "kubeadm", "kubeconfig", "user", "--config", kindConfigPath, "--client-name", "system:kube-proxy")
	if err != nil {
		return err
	}
	if err := worker.startService(ctx, built[programs.KubeProxy], kubeconfig, trialsetup.KubeProxyArgs(kubeconfig.Path, podNetwork)...); err != nil {
		return err
	}
	return poll.For(ctx, t.options.Config.Interval("default", "wait-node"), "the Service kube-dns", func(ctx context.Context) (string, error) {
		return poll.Obstacle(worker.run(ctx, "sh", "-c", dnsCheck, trialsetup.DNSAddress.String()))
	})
}

func internalAddress(node *corev1.Node) (netip.Addr, error) {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return netip.ParseAddr(address.Address)
		}
	}
	return netip.Addr{}, fmt.Errorf("the Node %s has no internal address", node.Name)
}

// startService runs a program under systemd. No argument may need quoting.
func (m *machine) startService(ctx context.Context, program programs.Built, settings images.File, args ...string) error {
	name := string(program.Name)
	path := proxy.ToolDir + "/" + name
	unit := fmt.Appendf(nil, "[Service]\nExecStart=%s %s\nRestart=always\nRestartSec=1\n", path, strings.Join(args, " "))
	err := m.write(ctx, settings, images.File{Path: path, Source: program.Path}, images.File{Path: "/etc/systemd/system/" + name + ".service", Content: unit})
	if err != nil {
		return err
	}
	return m.run(ctx, "systemctl", "start", name)
}
