// Package supervisor runs an embedded cluster, and is its client too.
//
// It is two processes. The warden stays in the host's namespaces, and removes
// everything once the cluster is to go. Its child, the hub, is the first process
// of the cluster's namespaces: it runs the control plane, and makes machines for
// the runs that call it. Killing the hub ends every process, mount and link.
package supervisor

import "net/netip"

// Protocol is raised whenever a run could not use a cluster that an earlier
// release has kept.
const Protocol = 3

// Settings describes a cluster.
type Settings struct {
	Dir Dir
	// The cluster goes when the process OwnerPID does, unless it is kept by then.
	OwnerPID, OwnerUID int

	Etcd, APIServer, ControllerManager, Scheduler string
	// ApproveCertificates leaves Kubernetes' own approver on.
	ApproveCertificates bool
	// CoreDNS is set for a trial's cluster, which has Services, DNS and an audit log.
	CoreDNS string `json:",omitempty"`

	Workers int
	Worker  Software

	// MachinesOnly starts no control plane and no node. The kubeconfig then leads
	// to a port of the hub's with nothing behind it, so that no client falls back to another.
	MachinesOnly bool `json:",omitempty"`
}

// Software is what a machine has beyond the host's /usr. Paths are the host's.
type Software struct {
	// Programs go on PATH, and Plugins where CNI looks for them; both by name.
	Programs, Plugins map[string]string
	// Archives hold the images that its containerd starts with.
	Archives     []string
	SandboxImage string
	// KubeadmVersion, if set, prepares a scratch machine for "kubeadm init".
	KubeadmVersion string
	// RealFileSystem lets a machine lose its power.
	RealFileSystem bool `json:",omitempty"`
}

// NodeOptions describes a claimed node.
type NodeOptions struct {
	// Name may be empty.
	Name, Taint         string
	RequestsCertificate bool
	Software            Software
}

// Machine says how to reach a machine.
type Machine struct {
	// ID is never used twice, and stays through reboots and replacements.
	ID     int
	Name   string
	Socket string
}

// Log is the end of what a component has printed.
type Log struct {
	// Name is a relative file name.
	Name    string
	Content []byte
}

// KubeletService names the service that sandbox.Client.Control can stop and start.
const KubeletService = "kubelet"

// Verb is what a Request asks for.
type Verb string

// The verbs, each with the fields that it reads and answers.
const (
	verbJoin Verb = "join"

	Leave      Verb = "leave"       // ends the run, and returns once its machines are gone
	Keep       Verb = "keep"        // lets the cluster outlive its owner; Dir.Kept gives Fingerprint back
	Watch      Verb = "watch"       // returns when the cluster fails, with the cause
	Logs       Verb = "logs"        // answers the Logs of the cluster and of the run's machines, released ones too
	Find       Verb = "find"        // answers the live Machine with Name
	InstanceID Verb = "instance-id" // answers that of the node with Name, or none
	Preload    Verb = "preload"     // imports Software's images ahead of the first machine that needs them
	Scratch    Verb = "scratch"     // answers a new Machine with Software, which is no part of the cluster, on the private network with Name if one is given
	Companion  Verb = "companion"   // answers the run's one Machine in the API server's network namespace
	Claim      Verb = "claim"       // adds Node, and answers its Machine once it is Ready
	Reboot     Verb = "reboot"      // cuts the power of node ID and boots it again, maybe for a NewCertificate
	Destroy    Verb = "destroy"     // ends the instance of node ID, and tells the API nothing
	Recreate   Verb = "recreate"    // boots a new instance of node ID under Name
	Sync       Verb = "sync"        // makes all on machine ID outlast a power cut
	CutPower   Verb = "cut-power"   // drops what machine ID has not synced, maybe to KeepNames, and boots it again
	Release    Verb = "release"     // removes machine ID, with the Nodes, pods and certificate requests of all its names
)

// The verbs for trials' clusters. Each call comes with one file.
const (
	Trial    Verb = "trial"     // starts Cluster, with Archives too, behind a listening socket; answers a Machine for Dir.Trial and Release
	Listen   Verb = "listen"    // delivers a listening socket on the API server's loopback
	AuditLog Verb = "audit-log" // delivers the API server's audit log
)

// Request is a call to the hub.
type Request struct {
	Verb Verb
	Run  string

	Join           JoinOptions `json:",omitzero"`
	Fingerprint    string      `json:",omitempty"`
	Software       Software    `json:",omitzero"`
	Node           NodeOptions `json:",omitzero"`
	ID             int         `json:",omitempty"`
	Name           string      `json:",omitempty"`
	KeepNames      bool        `json:",omitempty"`
	NewCertificate bool        `json:",omitempty"`

	Cluster  Settings `json:",omitzero"`
	Archives []string `json:",omitempty"`
}

// JoinOptions says what becomes of a run's things when it ends.
type JoinOptions struct {
	// Label is the key that, with the run's ID as value, marks its namespaces.
	Label string
	// SkipCleanup leaves its machines and namespaces.
	SkipCleanup bool
}

// Response is the hub's answer.
type Response struct {
	Machine    Machine `json:",omitzero"`
	InstanceID string  `json:",omitempty"`
	Logs       []Log   `json:",omitempty"`
}

// Every scratch machine has the same address, on a link that leads nowhere, so
// that the command lines and sockets of two can be compared.
var (
	scratchAddress = netip.MustParsePrefix("10.215.0.2/24")
	scratchGateway = netip.MustParseAddr("10.215.0.1")
	scratchPods    = netip.MustParsePrefix("10.215.1.0/24")
)
