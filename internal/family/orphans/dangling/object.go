package dangling

import (
	"cmp"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

var (
	serviceKind    = schema.GroupKind{Kind: "Service"}
	accountKind    = schema.GroupKind{Kind: "ServiceAccount"}
	nodeKind       = schema.GroupKind{Kind: "Node"}
	podKind        = schema.GroupKind{Kind: "Pod"}
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

	// needsBody has the types whose links are not all in their metadata.
	needsBody = map[schema.GroupKind]bool{
		{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"}:   true,
		{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"}: true,
		{Group: "apiregistration.k8s.io", Kind: "APIService"}:                  true,
		{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}:                  true,
		{Group: rbacv1.GroupName, Kind: "RoleBinding"}:                         true,
		{Group: storagev1.GroupName, Kind: "VolumeAttachment"}:                 true,
		definitionKind: true,
		namespaceKind:  true,
	}
	// linkedByName has the types that are referred to without a UID.
	linkedByName = map[schema.GroupKind]bool{serviceKind: true, accountKind: true, nodeKind: true}
)

// object has the fields that are read here, of any type.
type object struct {
	metav1.PartialObjectMetadata
	Webhooks []webhook
	Subjects []rbacv1.Subject
	Spec     struct {
		server     // an APIService's
		Conversion struct{ Webhook webhook }
		NodeName   string
		Finalizers []string // a Namespace's
	}
	Status struct {
		Conditions []struct{ Status, Message string }
	}
}

type webhook struct {
	Name         string
	ClientConfig server
}

type server struct {
	Service *struct{ Namespace, Name string }
}

// target is what a link leads to. Only an owner has a UID.
type target struct {
	kind schema.GroupKind
	place
	uid types.UID
}

// identity is the same for a target and for the object that it means.
func (t target) identity() target {
	if t.uid != "" {
		return target{uid: t.uid}
	}
	return t
}

// identities are those by which a link could mean the object.
func (o *object) identities(kind schema.GroupKind) []target {
	if linkedByName[kind] {
		return []target{{uid: o.UID}, {kind: kind, place: place{o.Namespace, o.Name}}}
	}
	return []target{{uid: o.UID}}
}

// role is what an object needs of a link's other end.
type role int

const (
	owner role = iota
	webhookServer
	apiServer
	converter
	attachedNode
	boundAccount
	// The last two have no target: the object is being deleted, and waits.
	finalizer
	namespaceFinalizer
)

// link is something that an object refers to or waits for.
type link struct {
	role   role
	target target
	// name is that of the webhook or the finalizer.
	name string
	// index is the link's place in its list, and siblings that list's length.
	index, siblings int
}

func (l link) waits() bool { return l.role == finalizer || l.role == namespaceFinalizer }

func (l link) sameAs(other link) bool {
	return l.role == other.role && l.target == other.target && l.name == other.name
}

func (o *object) links(now time.Time) []link {
	var links []link
	for i, reference := range o.OwnerReferences {
		kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
		links = append(links, link{role: owner, target: target{kind, place{o.Namespace, reference.Name}, reference.UID}, index: i})
	}
	serves := func(s server, l link) {
		if s.Service != nil {
			l.target = target{kind: serviceKind, place: place{s.Service.Namespace, s.Service.Name}}
			links = append(links, l)
		}
	}
	for i, hook := range o.Webhooks {
		serves(hook.ClientConfig, link{role: webhookServer, name: hook.Name, index: i, siblings: len(o.Webhooks)})
	}
	serves(o.Spec.server, link{role: apiServer})
	serves(o.Spec.Conversion.Webhook.ClientConfig, link{role: converter})
	if o.Spec.NodeName != "" {
		links = append(links, link{role: attachedNode, target: target{kind: nodeKind, place: place{name: o.Spec.NodeName}}})
	}
	for i, subject := range o.Subjects {
		if subject.Kind == rbacv1.ServiceAccountKind {
			account := target{kind: accountKind, place: place{cmp.Or(subject.Namespace, o.Namespace), subject.Name}}
			links = append(links, link{role: boundAccount, target: account, index: i, siblings: len(o.Subjects)})
		}
	}
	// A pod's timestamp is the end of its grace period.
	if o.DeletionTimestamp != nil && (o.grace() == 0 || !o.DeletionTimestamp.After(now)) {
		for i, name := range o.Finalizers {
			links = append(links, link{role: finalizer, name: name, index: i})
		}
		for _, name := range o.Spec.Finalizers {
			links = append(links, link{role: namespaceFinalizer, name: name})
		}
	}
	return links
}

// grace is the time that a deleted pod has to end. It is zero once kubelet has said that it did.
func (o *object) grace() time.Duration {
	if o.DeletionGracePeriodSeconds == nil {
		return 0
	}
	return time.Duration(*o.DeletionGracePeriodSeconds) * time.Second
}

// isStock reports one of the API server's own bindings for a controller, which
// has an account only if it is on and runs under one.
func (o *object) isStock(l link) bool {
	return l.role == boundAccount && l.target.namespace == metav1.NamespaceSystem &&
		o.Labels["kubernetes.io/bootstrapping"] == "rbac-defaults" && strings.HasPrefix(o.Name, "system:")
}

const claimProtection = "kubernetes.io/pvc-protection"

// waitsForPods reports a finalizer that Kubernetes holds while pods end.
func (l link) waitsForPods() bool {
	return l.waits() && slices.Contains([]string{string(corev1.FinalizerKubernetes), metav1.FinalizerDeleteDependents, claimProtection}, l.name)
}
