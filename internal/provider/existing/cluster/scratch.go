package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	nodeutil "k8s.io/kubernetes/pkg/util/node"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/nodeimage"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/pods"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

const (
	assetsDir       = "/usr/local/kubebuilder/bin"
	scratchImageKey = "existing.scratchImage"
)

// scratchWrapper joins the namespaces that PID 1 made for itself, and drops the
// variables that the kubelet gives every pod.
var scratchWrapper = []string{
	"nsenter", "--target", "1", "--net", "--cgroup", "--",
	"env", "-i", images.DefaultPath + ":" + assetsDir, "HOME=/root", "KUBEBUILDER_ASSETS=" + assetsDir,
}

// scratchPrograms gives the folder of each program under test.
func scratchPrograms(kubeadm bool) map[programs.Program]string {
	folders := map[programs.Program]string{programs.Etcd: assetsDir, programs.KubeAPIServer: assetsDir}
	if kubeadm {
		folders[programs.Kubeadm], folders[programs.Kubelet] = "/usr/bin", "/usr/bin"
	}
	return folders
}

// checkScratch returns the nodes on which a scratch machine may boot.
func (c *Cluster) checkScratch(ctx context.Context, kubeadm bool) ([]corev1.Node, error) {
	nodes, err := c.someDisposableNodes(ctx)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		if err := c.options.Programs.Check(programs.Platform(platformOf(&node)), slices.Sorted(maps.Keys(scratchPrograms(kubeadm)))...); err != nil {
			return nil, unavailable(fmt.Sprintf("%v; or supply it in kubernetes.binaries", err))
		}
	}
	return nodes, c.checkAdmitted(ctx, pods.Scratch(c.placement(""), c.settings.ScratchImage, kubeadm))
}

// BuildScratchPrograms builds ahead, where progress shows and no spec's clock runs.
func (c *Cluster) BuildScratchPrograms(ctx context.Context, kubeadm bool) error {
	nodes, err := c.checkScratch(ctx, kubeadm)
	if err != nil {
		return nil //nolint:nilerr // Each spec that needs a scratch machine reports it.
	}
	for _, node := range nodes {
		if _, err := c.options.Programs.GetAll(ctx, programs.Platform(platformOf(&node)), slices.Sorted(maps.Keys(scratchPrograms(kubeadm)))...); err != nil {
			return err
		}
	}
	return nil
}

// Scratch implements proxy.Cluster.
func (c *Cluster) Scratch(ctx context.Context, options proxy.ScratchOptions) (proxy.Machine, error) {
	capability := proxy.Scratch
	if options.Kubeadm {
		capability = proxy.Kubeadm
	}
	if err := c.Supports(ctx, capability); err != nil {
		return nil, err
	}
	node, err := c.scratchHost(ctx)
	if err != nil {
		return nil, err
	}
	machine, err := c.startPod(ctx, pods.Scratch(c.placement(node.Name), c.settings.ScratchImage, options.Kubeadm), node, scratchImageKey, waitsForNode)
	if err != nil {
		return nil, asUnsupported(capability, err)
	}
	machine.name, machine.wrapper = machine.pod.Name, scratchWrapper
	scratch := scratchMachine{machine}
	if err := machine.setUpScratch(ctx, options); err != nil {
		return nil, provision.Undo(ctx, undoTimeout, asUnsupported(capability, err), scratch.Release)
	}
	return scratch, nil
}

// scratchHost picks a disposable node that nobody is about to destroy.
func (c *Cluster) scratchHost(ctx context.Context) (host *corev1.Node, err error) {
	err = poll.For(ctx, c.interval("wait-node"), "a disposable node for a scratch machine", func(ctx context.Context) (string, error) {
		nodes, err := c.disposableNodes(ctx)
		if err != nil {
			return kube.Obstacle(err)
		}
		for _, i := range rand.Perm(len(nodes)) {
			held, err := c.registry.IsHeld(ctx, nodes[i].Name)
			if err != nil {
				return kube.Obstacle(err)
			}
			if !held && nodeutil.IsNodeReady(&nodes[i]) {
				host = &nodes[i]
				return "", nil
			}
		}
		return "each is claimed or not Ready", nil
	})
	return host, err
}

func (m *podMachine) setUpScratch(ctx context.Context, options proxy.ScratchOptions) error {
	err := poll.For(ctx, m.cluster.interval("wait-start"), m.name+" to boot", func(ctx context.Context) (string, error) {
		if obstacle, err := m.obstacleToRunning(ctx, scratchImageKey); obstacle != "" || err != nil {
			return obstacle, err
		}
		if obstacle, err := m.obstacleToEntering(ctx); obstacle != "" || err != nil {
			return obstacle, err
		}
		_, err := m.script(ctx, nil, "systemctl is-active multi-user.target >&2; ctr version")
		return kube.Obstacle(err)
	})
	if err != nil {
		return fmt.Errorf("%w; %s must be a kind node image", err, scratchImageKey)
	}
	if options.Kubeadm {
		if err := m.prepareKubeadm(ctx); err != nil {
			return err
		}
	}
	for program, folder := range scratchPrograms(options.Kubeadm) {
		if err := m.install(ctx, program, folder+"/"+string(program)); err != nil {
			return fmt.Errorf("putting %s on %s: %w", program, m.name, err)
		}
	}
	_, err = m.script(ctx, nil, `ln -s /usr/bin/kubectl "$1"`, assetsDir)
	return err
}

// install sends a program, unless the image has that very build.
func (m *podMachine) install(ctx context.Context, program programs.Program, path string) error {
	built, err := m.cluster.options.Programs.Get(ctx, program, programs.Platform(m.platform))
	if err != nil {
		return err
	}
	present, err := m.script(ctx, nil, `[ ! -e "$1" ] || sha256sum "$1"`, path)
	if err != nil || strings.HasPrefix(present, built.SHA256+" ") {
		return err
	}
	file, err := os.Open(built.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// A stream that broke looks like its end to the reader.
	received, err := m.script(ctx, file, `mkdir -p "${1%/*}"; rm -f "$1"; tee "$1" | sha256sum; chmod 755 "$1"`, path)
	if err == nil && !strings.HasPrefix(received, built.SHA256+" ") {
		return errors.New("it arrived damaged")
	}
	return err
}

// prepareKubeadm pairs the kubeadm under test with the image's control plane.
func (m *podMachine) prepareKubeadm(ctx context.Context) error {
	imageRelease, err := m.script(ctx, nil, "cat /kind/version")
	if err != nil {
		return err
	}
	kubeadm, err := m.cluster.options.Programs.Get(ctx, programs.Kubeadm, programs.Platform(m.platform))
	if err != nil {
		return err
	}
	if !sameMinor(imageRelease, kubeadm.Version) {
		return unavailable(fmt.Sprintf("kubeadm is %s and the node image has Kubernetes %s; set %s to one of the same minor version",
			kubeadm.Version, imageRelease, scratchImageKey))
	}
	const prepare = `mkdir -p "${1%/*}"; cat >"$1"; [ ! -e "$2" ] || ctr --namespace k8s.io images import --local "$2"`
	_, err = m.script(ctx, bytes.NewReader(nodeimage.KubeadmConfig(imageRelease)), prepare, proxy.KubeadmConfigPath, nodeimage.ControlPlaneArchive)
	return err
}

func sameMinor(a, b string) bool {
	first, errFirst := version.ParseMajorMinor(a)
	second, errSecond := version.ParseMajorMinor(b)
	return errFirst == nil && errSecond == nil && first.EqualTo(second)
}
