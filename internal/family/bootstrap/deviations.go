package bootstrap

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

const (
	recoverIsClean   = "bootstrap.recover-is-clean"
	rerunIsHarmless  = "bootstrap.rerun-is-harmless"
	survivesPowerCut = "bootstrap.survives-power-cut"
)

// knownFault is one of kubeadm's, as docs/findings.md describes them.
type knownFault struct {
	// first and last are the oldest and the newest minor version that are known to have it.
	first, last uint
	builtins    []string
	// shows lists, for each requirement, patterns of what it finds.
	shows  map[string][]string
	reason string
}

// followsFromFailure comes only beside a failed retry and a failed ready, which need patterns of their own.
const followsFromFailure = "^" + consequences

var kubeadmFaults = []knownFault{
	{
		last: 37, builtins: []string{kubeadmName, joinName},
		shows:  map[string][]string{recoverIsClean: {`^/(\S+/)?(kubelet-)?kubepods\S* \(in |^/run/systemd/transient/(kubelet-)?kubepods[\w-]*\.slice[ .]`}},
		reason: "kubeadm reset leaves the cgroups that kubelet made for pods, and under systemd their slices",
	},
	{
		last: 37, builtins: []string{kubeadmName, joinName},
		shows:  map[string][]string{recoverIsClean: {`^/var/log/(pods|containers)[ /]`}},
		reason: "kubeadm reset leaves the control plane's logs",
	},
	{
		last: 37, builtins: []string{kubeadmName, joinName},
		shows:  map[string][]string{recoverIsClean: {`^/(etc/ssl(/certs)?|usr/libexec(/kubernetes(/kubelet-plugins(/volume(/exec)?)?)?)?) \(folder\)$`}},
		reason: "kubeadm reset leaves the empty folders that kubelet made for the control plane's hostPath volumes",
	},
	{
		first: 36, last: 37, builtins: []string{kubeadmName, joinName},
		shows:  map[string][]string{survivesPowerCut: {`^/etc/kubernetes/pki/ca\.crt \(kept, but (changed|removed)\)$`}},
		reason: "kubeadm reports success before its keys and certificates are on the disk",
	},
	{
		first: 36, last: 37, builtins: []string{kubeadmName, joinName},
		shows: map[string][]string{survivesPowerCut: {
			`^the retry ended .*\[ERROR DirAvailable--var-lib-etcd\]`, `^the ready command ended .*admin\.conf: no such file`, followsFromFailure,
		}},
		reason: "kubeadm reset takes an etcd manifest that a power cut has emptied for external etcd, and keeps the data that then stops the retry",
	},
	{
		first: 36, last: 37, builtins: []string{joinName},
		shows:  map[string][]string{recoverIsClean: {`^the state line "peerURLs":.*"isLearner":true$`}},
		reason: "kubeadm reset does not remove the etcd learner of a join that ended before its Node was registered",
	},
	{
		last: 37, builtins: []string{upgradeName},
		shows:  map[string][]string{rerunIsHarmless: {`^/etc/kubernetes/(super-)?admin\.conf \(changed\)$`}},
		reason: "kubeadm upgrade apply renews the administrators' certificates even if there is nothing to upgrade",
	},
}

// Deviations lists the known failures of one version of the subject.
func (s Subject) Deviations(subjectVersion string) (deviations []config.Deviation) {
	parsed, err := version.ParseMajorMinor(subjectVersion)
	if err != nil {
		return nil
	}
	for _, fault := range kubeadmFaults {
		if !slices.Contains(fault.builtins, s.Builtin) || parsed.LessThan(version.MajorMinor(1, fault.first)) || parsed.GreaterThan(version.MajorMinor(1, fault.last)) {
			continue
		}
		for requirement, patterns := range fault.shows {
			for _, match := range patterns {
				deviations = append(deviations, config.Deviation{Requirement: requirement, Subject: s.Name, Match: config.MustPattern(match), Reason: fault.reason})
			}
		}
	}
	return deviations
}
