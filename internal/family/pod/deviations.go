package pod

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
)

// containerdFaults are those of containerd 2.0 to 2.3, as docs/findings.md describes them.
var containerdFaults = []config.Deviation{
	{
		Case:   config.MustPattern(`^\w+/shim-killed`),
		Match:  config.MustPattern(forgotten + `|^/run/containerd/runc/k8s\.io/[0-9a-f]{64} \(folder\)$|^/\S*kubepods\S*[0-9a-f]{64}\S* \(in [^)]*\): \d+ here`),
		Reason: "containerd 2.0 to 2.3 clears up after a dead shim for the sandbox alone, so the pod's containers run on beside their successors",
		Link:   "https://github.com/containerd/containerd/issues/13293",
	},
	{
		Case:   config.MustPattern(`^(run/shim|(start|end)/\w+)-killed`),
		Match:  config.MustPattern(`/io\.containerd\.grpc\.v1\.cri/sandboxes/[0-9a-f]{64}/shm \(tmpfs from shm\)(: \d+ here|$)`),
		Reason: "containerd 2.0 to 2.3 keeps the shm mount of a sandbox that ended before it was stopped, until garbage collection",
	},
}

// emptyLease is every release's so far. A Node does not give the plugin's version.
var emptyLease = config.Deviation{
	Case:   config.MustPattern(`^\w+/(power-cut|reset)`),
	Match:  config.MustPattern(`^\S+ in network \S+, for container (:|,|$)`),
	Reason: "the host-local plugin does not sync an address lease, and never frees one that a power cut has emptied",
	Link:   "https://github.com/containernetworking/plugins/issues/498",
}

var forgottenProbes = config.Deviation{
	Case:   config.MustPattern(`^run/kubelet-killed`),
	Match:  config.MustPattern("^" + lostReadiness + "$"),
	Reason: "before 1.35, a restarted kubelet takes a container for not ready until it has probed it again",
	Link:   "https://github.com/kubernetes/kubernetes/issues/100277",
}

// knownFaults have no requirement yet.
func (r Reference) knownFaults() []config.Deviation {
	faults := []config.Deviation{emptyLease}
	if workload.IsContainerd2Before24(r.Runtime) {
		faults = append(faults, containerdFaults...)
	}
	if kubelet, err := version.ParseMajorMinor(r.Kubelet); err == nil && r.HasProbe && kubelet.LessThan(version.MajorMinor(1, 35)) {
		faults = append(faults, forgottenProbes)
	}
	return faults
}

func excuses(fault config.Deviation, point string, item residue.Item) bool {
	return fault.Case.MatchString(point) && fault.Match.MatchString(item.Description)
}

// Deviations lists the known faults that show at a point. Most are races, so one that does not is not stale.
func (r Reference) Deviations(requirement, point string, items []residue.Item) (deviations []config.Deviation) {
	for _, fault := range r.knownFaults() {
		if slices.ContainsFunc(items, func(item residue.Item) bool { return excuses(fault, point, item) }) {
			fault.Requirement = requirement
			deviations = append(deviations, fault)
		}
	}
	return deviations
}
