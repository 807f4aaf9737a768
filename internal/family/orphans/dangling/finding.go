package dangling

import (
	"encoding/json"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/shell"
)

func title(kind string, at place) string {
	if at.namespace == "" {
		return kind + " " + at.name
	}
	return kind + " " + at.namespace + "/" + at.name
}

func (s *suspect) title() string { return title(s.resource.Kind, s.place) }

func (s *suspect) finding(l link) residue.Item {
	return residue.Item{Kind: residue.Object, ID: string(s.uid) + " " + l.flaw(), Description: s.title() + " " + l.flaw(), Remedy: s.remedy(l)}
}

// flaw says what is wrong, as a sentence about the object that has the link.
func (l link) flaw() string {
	absent := "the absent " + title(l.target.kind.Kind, l.target.place)
	switch l.role {
	case owner:
		return fmt.Sprintf("is owned by the absent %s %s (UID %s)", l.target.kind.Kind, l.target.name, l.target.uid)
	case webhookServer:
		return fmt.Sprintf("sends its webhook %s to %s", l.name, absent)
	case apiServer:
		return "is served by " + absent
	case converter:
		return "is converted by " + absent
	case attachedNode:
		return "attaches a volume to " + absent
	case boundAccount:
		return "gives rights to " + absent
	}
	return "is stuck in deletion on the finalizer " + l.name
}

// kubernetesFinalizers are released by Kubernetes itself, so the cause lies elsewhere.
var kubernetesFinalizers = map[string]string{
	metav1.FinalizerDeleteDependents:              "clear the findings on the objects that it owns",
	metav1.FinalizerOrphanDependents:              "see in kube-controller-manager's log why the garbage collector cannot update the objects that it owns",
	claimProtection:                               "delete the pods that use the claim",
	"kubernetes.io/pv-protection":                 "delete the claim that is bound to the volume, once its data is not needed",
	"customresourcecleanup.apiextensions.k8s.io":  "clear the findings on the objects of this type",
	"service.kubernetes.io/load-balancer-cleanup": "see in the cloud controller's log why it cannot delete the load balancer",
}

// remedy ends in a command for bash, after a colon, where a safe one exists.
func (s *suspect) remedy(l link) string {
	const reinstall = "install what served it again, or if that is gone for good, "
	switch l.role {
	case owner:
		return "delete it if nothing needs it; to keep it, drop the reference: " +
			s.removeEntry("/metadata/ownerReferences", l.index, "/uid", string(l.target.uid))
	case webhookServer:
		if l.siblings == 1 {
			return reinstall + "and nothing relies on its checks: " + s.kubectl("delete")
		}
		return reinstall + "and nothing relies on its checks, remove this one webhook: " + s.removeEntry("/webhooks", l.index, "/name", l.name)
	case apiServer:
		return "no namespace can finish terminating meanwhile; " + reinstall + "unregister it: " + s.kubectl("delete")
	case converter:
		return "do not delete it, which deletes all its objects; " + reinstall + "and only the stored version is in use, stop converting: " +
			s.patch(operation{"replace", "/spec/conversion/strategy", "None"}, operation{Op: "remove", Path: "/spec/conversion/webhook"})
	case attachedNode:
		return "make sure that the machine is off for good, or two could write to the volume; then have the driver detach it: " + s.kubectl("delete", "--wait=false")
	case boundAccount:
		const risk = "whoever makes an account of that name gets the rights; if none is meant to, "
		if l.siblings == 1 {
			return risk + "delete the binding: " + s.kubectl("delete")
		}
		entry := fmt.Sprint("/subjects/", l.index)
		return risk + "remove this one subject: " + s.patch(
			operation{"test", entry + "/kind", rbacv1.ServiceAccountKind}, operation{"test", entry + "/name", l.target.name}, operation{Op: "remove", Path: entry})
	case namespaceFinalizer:
		return fmt.Sprintf("do not strip it, which would strand the namespace's content; clear the findings in it and on APIServices. Its conditions say %q", s.complaints)
	}
	if cause, own := kubernetesFinalizers[l.name]; own {
		return "do not strip it; " + cause
	}
	if s.endsOnNode {
		return "do not strip it; its kubelet has not confirmed that it ended, so look at its node first"
	}
	return "get the finalizer's controller to run; only if that is gone for good, and you have removed what it would have, strip it: " +
		s.removeEntry("/metadata/finalizers", l.index, "", l.name)
}

func (s *suspect) kubectl(verb string, flags ...string) string {
	words := []string{"kubectl", verb, shell.ASCIIWord(s.resource.String())}
	if s.namespace != "" {
		flags = append([]string{"--namespace=" + s.namespace}, flags...)
	}
	for _, flag := range flags {
		words = append(words, shell.ASCIIWord(flag))
	}
	return strings.Join(append(words, "--", shell.ASCIIWord(s.name)), " ")
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value,omitempty"`
}

// patch fails rather than change another object of the same name.
func (s *suspect) patch(operations ...operation) string {
	encoded, _ := json.Marshal(append([]operation{{"test", "/metadata/uid", string(s.uid)}}, operations...)) // Strings always encode.
	return s.kubectl("patch", "--type=json", "--patch", string(encoded))
}

// removeEntry fails if the entry's field no longer has the value.
func (s *suspect) removeEntry(list string, index int, field, value string) string {
	entry := fmt.Sprint(list, "/", index)
	return s.patch(operation{"test", entry + field, value}, operation{Op: "remove", Path: entry})
}
