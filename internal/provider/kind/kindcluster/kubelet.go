package kindcluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/kind/docker"
)

// The files that kind's kubelet unit reads.
const (
	kubeletConfigPath       = "/var/lib/kubelet/config.yaml"
	kubeletKubeconfigPath   = "/etc/kubernetes/kubelet.conf"
	bootstrapKubeconfigPath = "/etc/kubernetes/bootstrap-kubelet.conf"
	caPath                  = "/etc/kubernetes/pki/ca.crt"
)

type kubeletOptions struct {
	claimed bool
	// requestsCertificate is TLS bootstrap. Otherwise the kubelet is handed a
	// certificate and never asks for one, so it needs no approver.
	requestsCertificate bool
}

// writeKubeletFiles writes the kubelet's flags, and further files.
func (c *Cluster) writeKubeletFiles(ctx context.Context, m *machine, options kubeletOptions, further ...images.File) error {
	container, err := docker.Inspect(ctx, m.container())
	if err != nil {
		return err
	}
	flags := []string{
		"--runtime-cgroups=/system.slice/containerd.service",
		"--provider-id=kind://docker/" + c.name + "/" + container.ID,
		fmt.Sprint("--rotate-certificates=", options.requestsCertificate),
	}
	if options.claimed {
		flags = append(flags,
			"--register-with-taints="+proxy.ClaimedTaint+"=:NoSchedule",
			"--node-labels="+proxy.RunLabel+"="+c.options.RunID)
	}
	return m.write(ctx, append(further, images.File{Path: "/etc/default/kubelet", Content: []byte("KUBELET_EXTRA_ARGS=" + strings.Join(flags, " ") + "\n")})...)
}

// join starts a machine's kubelet. It does without kubeadm join, which refuses
// the name of a Node that is Ready.
func (c *Cluster) join(ctx context.Context, m *machine, options kubeletOptions) error {
	if err := c.configureKubelet(ctx, m, options); err != nil {
		return err
	}
	return m.run(ctx, "systemctl", "start", "kubelet")
}

func (c *Cluster) configureKubelet(ctx context.Context, m *machine, options kubeletOptions) error {
	controlPlane, err := c.machine(c.ControlPlane())
	if err != nil {
		return err
	}
	config, err := controlPlane.output(ctx, nil, "cat", kubeletConfigPath)
	if err != nil {
		return err
	}
	ca, err := controlPlane.output(ctx, nil, "cat", caPath)
	if err != nil {
		return err
	}
	credentials := images.File{Mode: 0o600}
	if options.requestsCertificate {
		credentials.Path = bootstrapKubeconfigPath
		credentials.Content, err = clientcmd.Write(kube.Kubeconfig("bootstrap",
			clientcmdapi.Cluster{Server: c.Server(), CertificateAuthorityData: ca}, clientcmdapi.AuthInfo{Token: c.Token}))
	} else {
		credentials.Path = kubeletKubeconfigPath
		credentials.Content, err = controlPlane.output(ctx, nil, "kubeadm", "kubeconfig", "user", "--config", kindConfigPath,
			"--org", "system:nodes", "--client-name", "system:node:"+m.name)
	}
	if err != nil {
		return err
	}
	return c.writeKubeletFiles(ctx, m, options, credentials, images.File{Path: caPath, Content: ca}, images.File{Path: kubeletConfigPath, Content: config})
}

func (c *Cluster) awaitReady(ctx context.Context, m *machine) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	return poll.For(ctx, c.options.Config.Interval("default", "wait-node"), "the node "+m.name+" to be Ready", func(ctx context.Context) (string, error) {
		node, err := client.CoreV1().Nodes().Get(ctx, m.name, metav1.GetOptions{})
		if err != nil {
			return poll.Obstacle(err)
		}
		return whyNotReady(node), nil
	})
}

// whyNotReady is empty for a Node that takes pods.
func whyNotReady(node *corev1.Node) string {
	index := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	switch {
	case index < 0:
		return "it has no Ready condition"
	case node.Status.Conditions[index].Status != corev1.ConditionTrue:
		return "it is not Ready: " + node.Status.Conditions[index].Message
	case slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady }):
		return "it still has the taint " + corev1.TaintNodeNotReady
	}
	return ""
}
