package embedded

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/provider/embedded/supervisor"
)

// systemctl is the supervisor's name on a machine.
const systemctl = "systemctl"

var (
	controlPlanePrograms = []programs.Program{programs.Etcd, programs.KubeAPIServer, programs.KubeControllerManager, programs.KubeScheduler}
	runtimePrograms      = []programs.Program{programs.Containerd, programs.ContainerdShim, programs.Ctr, programs.Runc}
	pluginPrograms       = []programs.Program{programs.CNIBridge, programs.CNIHostLocal, programs.CNILoopback, programs.CNIPortMap}
	trialPluginPrograms  = []programs.Program{programs.CNIPtp, programs.CNIHostLocal, programs.CNILoopback, programs.CNIPortMap}
	nodePrograms         = slices.Concat(runtimePrograms, []programs.Program{programs.Kubelet})
	scratchPrograms      = slices.Concat(runtimePrograms, []programs.Program{programs.Etcd, programs.KubeAPIServer})
	kubeadmPrograms      = slices.Concat(scratchPrograms, []programs.Program{programs.Kubelet, programs.Kubeadm, programs.Kubectl})
)

// software obtains what a machine is to have, and builds only that.
func software(ctx context.Context, store *programs.Store, onPath, plugins []programs.Program) (supervisor.Software, error) {
	var built map[programs.Program]programs.Built
	var workload images.Set
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		built, err = store.GetAll(ctx, programs.Linux(), slices.Concat(onPath, plugins, []programs.Program{programs.Supervisor})...)
		return err
	})
	group.Go(func() (err error) {
		workload, err = images.Workload(ctx, store, programs.Linux())
		return err
	})
	if err := group.Wait(); err != nil {
		return supervisor.Software{}, err
	}
	paths := func(wanted []programs.Program) map[string]string {
		byName := map[string]string{}
		for _, program := range wanted {
			byName[string(program)] = built[program].Path
		}
		return byName
	}
	result := supervisor.Software{Programs: paths(onPath), Plugins: paths(plugins), Archives: []string{workload.Archive}, SandboxImage: workload.Sandbox}
	result.Programs[systemctl] = built[programs.Supervisor].Path
	return result, nil
}

func nodeSoftware(ctx context.Context, store *programs.Store) (supervisor.Software, error) {
	return software(ctx, store, nodePrograms, pluginPrograms)
}

func scratchSoftware(ctx context.Context, store *programs.Store, kubeadm bool) (supervisor.Software, error) {
	if !kubeadm {
		return software(ctx, store, scratchPrograms, nil)
	}
	result, err := software(ctx, store, kubeadmPrograms, pluginPrograms)
	if err != nil {
		return result, err
	}
	controlPlane, err := images.ControlPlane(ctx, store, programs.Linux())
	result.Archives = append(result.Archives, controlPlane.Archive)
	result.SandboxImage, result.KubeadmVersion = controlPlane.Sandbox, controlPlane.KubernetesVersion
	return result, err
}

// beforeUpgrade is the previous release, with what it takes to upgrade to next.
func beforeUpgrade(ctx context.Context, store *programs.Store, next supervisor.Software) (supervisor.Software, error) {
	previous, err := store.Previous(ctx)
	if err != nil {
		return supervisor.Software{}, err
	}
	result, err := scratchSoftware(ctx, previous, true)
	if err != nil {
		return result, err
	}
	result.Programs["kubeadm-next"] = next.Programs[string(programs.Kubeadm)]
	result.Archives = append(result.Archives, next.Archives[len(next.Archives)-1])
	return result, nil
}

func controlPlaneSettings(built map[programs.Program]programs.Built) supervisor.Settings {
	return supervisor.Settings{
		Etcd: built[programs.Etcd].Path, APIServer: built[programs.KubeAPIServer].Path,
		ControllerManager: built[programs.KubeControllerManager].Path, Scheduler: built[programs.KubeScheduler].Path,
	}
}

func trialSettings(ctx context.Context, store *programs.Store) (supervisor.Settings, error) {
	built, err := store.GetAll(ctx, programs.Linux(), append(slices.Clone(controlPlanePrograms), programs.CoreDNS)...)
	if err != nil {
		return supervisor.Settings{}, err
	}
	settings := controlPlaneSettings(built)
	settings.CoreDNS, settings.ApproveCertificates, settings.Workers = built[programs.CoreDNS].Path, true, 1
	settings.Worker, err = software(ctx, store, append(slices.Clone(nodePrograms), programs.KubeProxy), trialPluginPrograms)
	return settings, err
}

// design obtains the cluster's programs. Two clusters with the same fingerprint
// can stand in for each other.
func (p *provider) design(ctx context.Context) (settings supervisor.Settings, fingerprint string, err error) {
	store := p.options.Programs
	tested := slices.Concat(controlPlanePrograms, nodePrograms, pluginPrograms)
	built, err := store.GetAll(ctx, programs.Linux(), append(tested, programs.Supervisor)...)
	if err != nil {
		return settings, "", err
	}
	settings = controlPlaneSettings(built)
	settings.ApproveCertificates, settings.Workers = !p.options.OwnApprover(), p.workers
	settings.Worker, err = nodeSoftware(ctx, store)

	identity := fmt.Appendln(nil, supervisor.Protocol, settings.Workers, settings.ApproveCertificates)
	for _, program := range tested {
		identity = fmt.Appendln(identity, built[program].SHA256)
	}
	return settings, fmt.Sprintf("%x", sha256.Sum256(identity)), err
}

// designScratch is design for a run that needs no cluster. No other cluster can stand in for it.
func (p *provider) designScratch(ctx context.Context) (settings supervisor.Settings, fingerprint string, err error) {
	settings.Worker, err = scratchSoftware(ctx, p.options.Programs, false)
	return settings, "", err
}
