// Package config defines the suite's config file, and reads and checks it.
package config

import "github.com/aftermath-e2e/aftermath/e2e/residue"

// FormatVersion is the version of the file format that this release writes.
const FormatVersion = 1

// Config is a config file. Every key but formatVersion is optional. Load makes
// paths absolute.
type Config struct {
	FormatVersion int        `json:"formatVersion"`
	Provider      Provider   `json:"provider,omitempty"`
	Kubernetes    Kubernetes `json:"kubernetes,omitzero"`
	Kind          Kind       `json:"kind,omitzero"`
	Existing      Existing   `json:"existing,omitzero"`
	Rotation      Rotation   `json:"rotation,omitzero"`
	Adoption      Adoption   `json:"adoption,omitzero"`
	// Launchers replaces the built-in list.
	Launchers []Launcher `json:"launchers,omitempty"`
	// Bootstraps replaces the built-in list.
	Bootstraps []Bootstrap `json:"bootstraps,omitempty"`
	// Addons replaces the built-in list.
	Addons []Addon `json:"addons,omitempty"`
	// Pods replaces the built-in list.
	Pods []Pod `json:"pods,omitempty"`
	// Variables fill cluster templates. The environment overrides them.
	Variables map[string]string `json:"variables,omitempty"`
	// Intervals are keyed "default/NAME" or "FAMILY/NAME".
	Intervals  map[string]Interval `json:"intervals,omitempty"`
	Deviations []Deviation         `json:"deviations,omitempty"`

	// places maps the warnings of a file to their "FILE:LINE: ".
	places map[string]string
}

// Provider names where the cluster comes from.
type Provider string

// The providers.
const (
	ProviderAuto     Provider = "auto"
	ProviderEmbedded Provider = "embedded"
	ProviderKind     Provider = "kind"
	ProviderExisting Provider = "existing"
)

// Kubernetes chooses the programs under test.
type Kubernetes struct {
	// Binaries is a folder of builds to test. What is missing there comes from
	// the release that version names.
	Binaries string `json:"binaries,omitempty"`
	// Version is the release to build and test, such as v1.37.3. The default is the pinned one.
	Version string `json:"version,omitempty"`
}

// Kind configures the kind provider.
type Kind struct {
	// Image is the node image, or "build" to make one with no registry.
	Image string `json:"image,omitempty"`
}

// Existing configures the provider for a cluster that is already there.
type Existing struct {
	// Kubeconfig defaults to $KUBECONFIG.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`
	// NodeSelector limits the nodes that are judged.
	NodeSelector string `json:"nodeSelector,omitempty"`
	// DisposableNodes is a label selector. Without it nothing disruptive runs.
	DisposableNodes string `json:"disposableNodes,omitempty"`
	// Replace destroys a node's machine and boots another.
	Replace []string `json:"replace,omitempty"`
	// Reboot resets a node's machine.
	Reboot []string `json:"reboot,omitempty"`
	// InstanceID prints the ID of a node's machine, or exits with 3 if it is gone.
	InstanceID []string `json:"instanceID,omitempty"`
	// ProbeImage overrides the image of the Linux probe pod.
	ProbeImage string `json:"probeImage,omitempty"`
	// WindowsProbeImage overrides the image of the Windows probe pod.
	WindowsProbeImage string `json:"windowsProbeImage,omitempty"`
	// ScratchImage overrides the node image that scratch machines run.
	ScratchImage string `json:"scratchImage,omitempty"`
}

// Rotation configures the node-rotation family.
type Rotation struct {
	// Reaper defaults to "reference", and to "none" on an existing cluster.
	Reaper Reaper `json:"reaper,omitempty"`
}

// Reaper says what clears up after a replaced machine.
type Reaper string

// The reapers.
const (
	// ReaperReference runs the suite's own node reaper.
	ReaperReference Reaper = "reference"
	// ReaperNone judges what the cluster itself does.
	ReaperNone Reaper = "none"
)

// Adoption configures the kcp-adoption family.
type Adoption struct {
	// Template is a cluster template of the kcp-adoption flavor.
	Template string `json:"template,omitempty"`
	// Replicas lists the control-plane sizes to adopt.
	Replicas []int `json:"replicas,omitempty"`
	// Kubeconfig names the management cluster; the default is the one under test.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// Context names the management cluster's context.
	Context string `json:"context,omitempty"`
	// RestartController allows killing the KubeadmControlPlane controller's pod
	// on a cluster that the suite did not make.
	RestartController bool `json:"restartController,omitempty"`
}

// Launcher is a program that starts etcd and kube-apiserver.
type Launcher struct {
	Name string `json:"name,omitempty"`
	// Builtin takes a launcher that ships with the suite, in place of the other keys.
	Builtin string `json:"builtin,omitempty"`
	// Files is a folder that is copied to the machine, and is the working folder there.
	Files string `json:"files,omitempty"`
	// Env adds variables to the environment of its commands.
	Env map[string]string `json:"env,omitempty"`
	// Setup runs before the first look. Whatever it makes must be spared.
	Setup []string `json:"setup,omitempty"`
	// Command stays in the foreground, and stops on SIGTERM. With stop, it may exit with 0 once it is up.
	Command []string `json:"command,omitempty"`
	// Stop stops what the command started, in place of SIGTERM.
	Stop []string `json:"stop,omitempty"`
	// Programs lists which of etcd and kube-apiserver it starts. The default is both.
	Programs []string `json:"programs,omitempty"`
	// ReadyLine matches the output line that says the control plane is up. With stop it is optional.
	ReadyLine Pattern `json:"readyLine,omitzero"`
	// Failures are the launcher's own ways to fail once the control plane is up.
	Failures []Failure `json:"failures,omitempty"`
	Allow    []Allow   `json:"allow,omitempty"`
}

// Failure is a way to make a launcher fail late.
type Failure struct {
	Name string `json:"name"`
	// Args are added to the command.
	Args []string `json:"args"`
}

// Allow tolerates residue that a subject leaves on purpose.
type Allow struct {
	Kind   residue.Kind `json:"kind"`
	Match  Pattern      `json:"match"`
	Reason string       `json:"reason"`
}

// Bootstrap is a program that sets a machine up in stages.
type Bootstrap struct {
	Name string `json:"name,omitempty"`
	// Builtin takes a bootstrap that ships with the suite, in place of the other keys.
	Builtin string `json:"builtin,omitempty"`
	// Files is a folder that is copied to the machine, and is the working folder there.
	Files string `json:"files,omitempty"`
	// Env adds variables to the environment of its commands.
	Env map[string]string `json:"env,omitempty"`
	// Setup runs before the first look. Whatever it makes must be spared.
	Setup []string `json:"setup,omitempty"`
	// Command exits with 0 when it is done.
	Command []string `json:"command,omitempty"`
	// StageLine matches the output line that opens a stage. Its first group is the name.
	// Without it there is one stage.
	StageLine Pattern `json:"stageLine,omitzero"`
	// Recover is the documented step between tries, if there is one.
	Recover []string `json:"recover,omitempty"`
	// Ready exits with 0 once the result works.
	Ready []string `json:"ready,omitempty"`
	// State prints what no snapshot can see. Its lines are compared too.
	State []string `json:"state,omitempty"`
	// ErrorLine matches output that a successful retry must not print.
	ErrorLine Pattern `json:"errorLine,omitzero"`
	// Keep lists files or folders that a retry must not change, once a stage has begun with them complete.
	Keep   []string `json:"keep,omitempty"`
	Helper *Helper  `json:"helper,omitempty"`
	Allow  []Allow  `json:"allow,omitempty"`
	// Kubeadm asks for machines on which "kubeadm init" can run.
	Kubeadm bool `json:"kubeadm,omitempty"`
	// Points are the crashes to try outside the Slow sweep, each as STAGE/FAULT or "STAGE/FAULT after STEP".
	Points []string `json:"points,omitempty"`
	// MaxPoints bounds the crashes outside the Slow sweep, if points names none. The default is 100.
	MaxPoints int `json:"maxPoints,omitempty"`
	// PowerCut asks for bootstrap.survives-power-cut.
	PowerCut bool `json:"powerCut,omitempty"`
}

// Helper is a process that a bootstrap needs for a while only.
type Helper struct {
	// Process matches the helper's command line.
	Process Pattern `json:"process"`
	// NotAfterStage names the last stage that needs it.
	NotAfterStage string `json:"notAfterStage,omitempty"`
}

// Addon is something that is installed into a cluster: a chart, an operator, a DaemonSet.
// Its commands run on the suite's machine, with KUBECONFIG for a cluster of their own.
type Addon struct {
	Name string `json:"name,omitempty"`
	// Builtin takes an add-on that ships with the suite, in place of the other keys.
	Builtin string `json:"builtin,omitempty"`
	// Files is a folder, a copy of which is the working folder of its commands.
	Files string `json:"files,omitempty"`
	// Images are OCI or Docker archives, which are loaded onto every node.
	Images []string `json:"images,omitempty"`
	// Env adds variables to the environment of its commands.
	Env map[string]string `json:"env,omitempty"`
	// Setup runs before the first look. Whatever it makes must be spared.
	Setup   []string `json:"setup,omitempty"`
	Install []string `json:"install,omitempty"`
	// Create gives the add-on something to do.
	Create []string `json:"create,omitempty"`
	// Ready exits with 0 once that is done.
	Ready []string `json:"ready,omitempty"`
	// Delete undoes create.
	Delete    []string `json:"delete,omitempty"`
	Uninstall []string `json:"uninstall,omitempty"`
	// Controller selects the pods to crash.
	Controller *Controller `json:"controller,omitempty"`
	Allow      []Allow     `json:"allow,omitempty"`
	// MaxPoints bounds each requirement's crashes outside the Slow sweep. The default is 100.
	MaxPoints int `json:"maxPoints,omitempty"`
}

// Controller selects pods.
type Controller struct {
	Namespace string `json:"namespace"`
	// Selector is a label selector.
	Selector string `json:"selector"`
}

// Pod is a pod for kubelet and the runtime to keep through restarts and power cuts.
type Pod struct {
	Name string `json:"name,omitempty"`
	// Builtin takes a pod that ships with the suite, in place of the other keys.
	Builtin string `json:"builtin,omitempty"`
	// Manifest is a file with one Pod and what it needs. ${NODE_NAME} and ${NAMESPACE} are filled in.
	Manifest string `json:"manifest,omitempty"`
	// Images are OCI or Docker archives, which are loaded onto the pod's node.
	Images []string `json:"images,omitempty"`
	// Files is a folder that is copied to the pod's node, and is the working folder of setup.
	Files string `json:"files,omitempty"`
	// Setup runs on the pod's node before the first look, and again after each boot.
	Setup []string `json:"setup,omitempty"`
	// Check runs in the pod, before and after a fault. It must succeed and print the same.
	Check []string `json:"check,omitempty"`
	Allow []Allow  `json:"allow,omitempty"`
	// MaxPoints bounds the kills, and the power cuts, outside the Slow sweep. The default is 100.
	MaxPoints int `json:"maxPoints,omitempty"`
}

// Deviation is a failure that is expected. It is reported, and never counted as a pass.
type Deviation struct {
	Requirement string `json:"requirement"`
	// Subject limits it to one subject.
	Subject string `json:"subject,omitempty"`
	// Case limits it to the cases whose name matches.
	Case Pattern `json:"case,omitzero"`
	// Match selects the excused residue by its description. Any other still fails.
	Match  Pattern `json:"match"`
	Reason string  `json:"reason"`
	Link   string  `json:"link,omitempty"`
}
