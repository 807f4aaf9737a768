package programs

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

const ownModule = "github.com/aftermath-e2e/aftermath"

// recipe says where a program comes from: a Go package or a Debian package.
type recipe struct {
	module  string
	version string
	// dir is the main package's folder in its module.
	dir string
	// pins names the files in pins/ that fix its dependencies. Empty means the
	// suite's own go.mod, which lets it share compiled packages with the suite.
	pins string
	// unpinned says that version is not the pinned one. The release's own go.mod then fixes the dependencies.
	unpinned bool
	// ownMain takes the main package from the file PINS.main, for a program that is
	// put together from plugins.
	ownMain bool
	// stamps gives the variables that upstream's release scripts would set.
	stamps func(version string) []string
	// omits is a feature that is cut from the build.
	omits omission
	// hasConfig says that the folder "config" in dir is needed to run it.
	hasConfig bool
	// optional says that no default run needs it.
	optional bool

	debianPackage string

	// versionArgs make a user's build print its version. Only programs that have
	// them can be taken from kubernetes.binaries.
	versionArgs []string
}

var recipes = map[Program]recipe{
	Etcd:                  {module: "go.etcd.io/etcd/server/v3", version: EtcdVersion, versionArgs: []string{"--version"}},
	KubeAPIServer:         kubernetes(KubeAPIServer, "--version"),
	KubeControllerManager: kubernetes(KubeControllerManager, "--version"),
	KubeScheduler:         kubernetes(KubeScheduler, "--version"),
	Kubelet:               kubernetes(Kubelet, "--version"),
	KubeProxy:             kubernetes(KubeProxy, "--version"),
	Kubeadm:               kubernetes(Kubeadm, "version", "--output=short"),
	Kubectl:               kubernetes(Kubectl, "version", "--client"),
	CoreDNS:               {module: "github.com/coredns/coredns", version: CoreDNSVersion, pins: "coredns", ownMain: true},

	Containerd:     containerd(Containerd, "--version"),
	Ctr:            containerd(Ctr, "--version"),
	ContainerdShim: containerd(ContainerdShim, "-v"),
	Runc:           {debianPackage: "runc", versionArgs: []string{"--version"}},
	Busybox:        {debianPackage: "busybox-static", versionArgs: []string{"--help"}},

	CNIBridge:    cni("main/bridge"),
	CNIPtp:       cni("main/ptp"),
	CNILoopback:  cni("main/loopback"),
	CNIHostLocal: cni("ipam/host-local"),
	CNIPortMap:   cni("meta/portmap"),

	CAPICore:           clusterAPI("", "core"),
	CAPIBootstrap:      clusterAPI("", "bootstrap/kubeadm").without(ignitionWriter),
	CAPIControlPlane:   clusterAPI("", "controlplane/kubeadm"),
	CAPIInfrastructure: clusterAPI("/test", "infrastructure/docker").without(ignitionReader),

	Supervisor:  {module: ownModule, dir: "internal/cmd/supervisor"},
	Probe:       {module: ownModule, dir: "internal/cmd/probe"},
	Signer:      {module: ownModule, dir: "internal/cmd/signer"},
	Relay:       {module: ownModule, dir: "internal/cmd/relay"},
	Reaper:      {module: ownModule, dir: "cmd/node-reaper"},
	Launcher:    {module: ownModule, dir: "internal/cmd/launcher", version: ControllerRuntimeVersion},
	OldLauncher: {module: ownModule, dir: "internal/cmd/launcher", version: "v0.11.2", pins: "envtest-v0.11.2", optional: true},
}

func kubernetes(program Program, versionArgs ...string) recipe {
	return recipe{
		module: kubernetesModule, version: KubernetesVersion, dir: "cmd/" + string(program), versionArgs: versionArgs,
		stamps: gitStamps("k8s.io/component-base/version", "k8s.io/client-go/pkg/version"),
	}
}

func containerd(program Program, versionArgs ...string) recipe {
	const module = "github.com/containerd/containerd/v2"
	return recipe{
		module: module, version: ContainerdVersion, dir: "cmd/" + string(program), pins: "runtime", versionArgs: versionArgs,
		stamps: func(version string) []string { return []string{module + "/version.Version=" + version} },
	}
}

func cni(plugin string) recipe {
	return recipe{module: "github.com/containernetworking/plugins", version: CNIVersion, dir: "plugins/" + plugin, pins: "runtime"}
}

func clusterAPI(submodule, dir string) recipe {
	return recipe{
		module: "sigs.k8s.io/cluster-api" + submodule, version: ClusterAPIVersion, dir: dir, hasConfig: true,
		stamps: gitStamps("sigs.k8s.io/cluster-api/version"),
	}
}

func gitStamps(packages ...string) func(string) []string {
	return func(release string) (stamps []string) {
		parsed := version.MustParseGeneric(release)
		for _, pkg := range packages {
			stamps = append(stamps, pkg+".gitVersion="+release, fmt.Sprintf("%s.gitMajor=%d", pkg, parsed.Major()), fmt.Sprintf("%s.gitMinor=%d", pkg, parsed.Minor()))
		}
		return stamps
	}
}

func (r recipe) mainPackage() string { return strings.TrimSuffix(r.module+"/"+r.dir, "/") }

func (r recipe) linkFlags() string {
	flags := []string{"-s -w"}
	if r.stamps != nil {
		flags = append(flags, r.stamps(r.version)...)
	}
	return strings.Join(flags, " -X ")
}
