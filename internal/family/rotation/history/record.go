// Package history records what happens to Nodes, pods and certificate requests
// around a rotation, and judges that record. Objects are told apart by UID, and
// what was once seen of one is never forgotten.
package history

import (
	"fmt"
	"slices"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	nodeutil "k8s.io/kubernetes/pkg/util/node"

	"github.com/aftermath-e2e/aftermath/internal/reaper"
)

// Role is the part that a pod plays. It is the value of RoleLabel.
type Role string

// RoleLabel marks the specs' pods.
const RoleLabel = "aftermath-e2e.github.io/role"

// The roles on the old machine.
const (
	Bare        Role = "bare"
	Failed      Role = "failed"
	Terminating Role = "terminating"
	Deployment  Role = "deployment"
	StatefulSet Role = "statefulset"
	DaemonSet   Role = "daemonset"
)

// A Bystander runs on another node, and a Newcomer on the new machine.
const (
	Bystander Role = "bystander"
	Newcomer  Role = "newcomer"
)

// Record is all that has been seen up to some moment.
type Record struct {
	Nodes    []Node    `json:"nodes"`
	Pods     []Pod     `json:"pods"`
	Requests []Request `json:"requests"`
}

// Object is what all entries have.
type Object struct {
	Name     string    `json:"name"`
	UID      types.UID `json:"uid"`
	Seen     time.Time `json:"seen"`
	Deleting bool      `json:"deleting,omitempty"`
	Went     time.Time `json:"went,omitzero"`
}

// Gone reports whether the object has left the API.
func (o Object) Gone() bool { return !o.Went.IsZero() }

// Node is the history of one Node object.
type Node struct {
	Object
	ProviderID string `json:"providerID,omitempty"`
	// Machine is how the last kubelet to report described its machine.
	Machine Machine `json:"machine"`
	Ready   bool    `json:"ready"`
	// RecordedID is the reference reaper's note. Only premises read it.
	RecordedID string `json:"recordedID,omitempty"`
}

// Machine has three IDs because no single one differs on every provider.
type Machine struct {
	MachineID  string `json:"machineID"`
	SystemUUID string `json:"systemUUID"`
	BootID     string `json:"bootID"`
}

// Pod is the history of one pod object.
type Pod struct {
	Object
	Role  Role            `json:"role"`
	Node  string          `json:"node"`
	Phase corev1.PodPhase `json:"phase"`
	Ready bool            `json:"ready"`
	// HasFailed stays set if a kubelet later reports another phase.
	HasFailed bool `json:"hasFailed,omitempty"`
	// Containers lists the ID of every container that it has had.
	Containers []string `json:"containers,omitempty"`
	// Disruptions lists the reasons of its DisruptionTarget conditions.
	Disruptions []string `json:"disruptions,omitempty"`
}

// Request is a kubelet's request for a client certificate.
type Request struct {
	Object
	Node     string `json:"node"`
	Approved bool   `json:"approved"`
}

func (n *Node) update(node *corev1.Node) {
	info := node.Status.NodeInfo
	n.ProviderID, n.RecordedID = node.Spec.ProviderID, node.Annotations[reaper.InstanceIDAnnotation]
	n.Machine = Machine{info.MachineID, info.SystemUUID, info.BootID}
	n.Ready = nodeutil.IsNodeReady(node)
}

func (p *Pod) update(pod *corev1.Pod) {
	p.Role, p.Node, p.Phase, p.Ready = Role(pod.Labels[RoleLabel]), pod.Spec.NodeName, pod.Status.Phase, false
	p.HasFailed = p.HasFailed || p.Phase == corev1.PodFailed
	for _, condition := range pod.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		switch condition.Type {
		case corev1.PodReady:
			p.Ready = true
		case corev1.DisruptionTarget:
			p.Disruptions = withNew(p.Disruptions, condition.Reason)
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if status.ContainerID != "" {
			p.Containers = withNew(p.Containers, status.ContainerID)
		}
	}
}

func (r *Request) update(request *certificatesv1.CertificateSigningRequest) {
	r.Node, _ = reaper.RequestedNode(request)
	r.Approved = r.Approved || slices.ContainsFunc(request.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool {
		return c.Type == certificatesv1.CertificateApproved
	})
}

// withNew copies before it appends, because earlier records share the list.
func withNew(list []string, value string) []string {
	if slices.Contains(list, value) {
		return list
	}
	return append(slices.Clip(list), value)
}

func (n Node) String() string { return fmt.Sprintf("Node %s (UID %s)", n.Name, n.UID) }
func (p Pod) String() string  { return fmt.Sprintf("pod %s (UID %s)", p.Name, p.UID) }

func (o Object) object() Object { return o }

type entry interface{ object() Object }

func find[E entry](entries []E, uid types.UID) (E, bool) {
	return first(entries, func(e E) bool { return e.object().UID == uid })
}

func first[E any](entries []E, wanted func(E) bool) (E, bool) {
	if i := slices.IndexFunc(entries, wanted); i >= 0 {
		return entries[i], true
	}
	var none E
	return none, false
}

func where[E any](entries []E, wanted func(E) bool) []E {
	return slices.DeleteFunc(slices.Clone(entries), func(e E) bool { return !wanted(e) })
}

// LiveNode returns the Node that has the name now.
func (r Record) LiveNode(name string) (Node, bool) {
	return first(r.Nodes, func(n Node) bool { return n.Name == name && !n.Gone() })
}

// InRole reports whether a pod on the node is in the state that the role stands for.
func (r Record) InRole(role Role, node string) bool {
	return slices.ContainsFunc(r.Pods, func(p Pod) bool {
		if p.Role != role || p.Node != node || p.Gone() || len(p.Containers) == 0 {
			return false
		}
		switch role {
		case Failed:
			return p.Phase == corev1.PodFailed
		case Terminating:
			return p.Phase == corev1.PodRunning && p.Deleting
		}
		return p.Ready && !p.Deleting
	})
}
