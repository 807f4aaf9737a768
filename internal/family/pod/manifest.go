package pod

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
)

const maxManifestSize = 1 << 20

// manifest is the text of one Pod and what it needs.
type manifest string

// objects are a manifest's, for one node and namespace.
type objects struct {
	pod   *unstructured.Unstructured
	needs []*unstructured.Unstructured
}

func readManifest(file string) (manifest, error) {
	opened, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer func() { _ = opened.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(opened, unicode.BOMOverride(transform.Nop)), maxManifestSize+1))
	if err != nil {
		return "", err
	} else if len(text) > maxManifestSize {
		return "", errors.New("it is larger than 1 MiB, which is the limit for a manifest")
	}
	_, err = manifest(text).render(&corev1.Node{}, "namespace")
	return manifest(text), err
}

// render moves the objects into the namespace, and ties the pod to the node.
func (m manifest) render(node *corev1.Node, namespace string) (objects, error) {
	nodeName := node.Name
	if nodeName == "" {
		nodeName = "any-node"
	}
	text := strings.NewReplacer("${NODE_NAME}", nodeName, "${NAMESPACE}", namespace, "${BUSYBOX_IMAGE}", workload.Image()).Replace(string(m))
	all, err := decode(text)
	if err != nil {
		return objects{}, err
	}
	var o objects
	for _, object := range all {
		object.SetNamespace(namespace)
		switch kind := object.GroupVersionKind().GroupKind().String(); {
		case kind == "Namespace":
			return o, errors.New("it has a Namespace; remove that, since the suite makes one, and write ${NAMESPACE} for its name")
		case kind == "Pod" && o.pod != nil:
			return o, errors.New("it has more than one Pod; give each an entry of its own in pods")
		case kind == "Pod":
			o.pod = object
		default:
			if claim, found, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "claimRef"); kind == "PersistentVolume" && found && claim != nil {
				_ = unstructured.SetNestedField(object.Object, namespace, "spec", "claimRef", "namespace") // The API server refuses what is no map.
			}
			o.needs = append(o.needs, object)
		}
	}
	if o.pod == nil {
		return o, errors.New("it has no Pod; for a Deployment or the like, write its template as one")
	}
	if named, _, _ := unstructured.NestedString(o.pod.Object, "spec", "nodeName"); named != "" && named != nodeName {
		return o, fmt.Errorf("its Pod names the node %.80q; remove nodeName, or write ${NODE_NAME}", named)
	}
	return o, place(o.pod, node)
}

// decode takes a List apart.
func decode(text string) (all []*unstructured.Unstructured, _ error) {
	documents, err := utilyaml.ToUnstructured([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("it is no YAML of Kubernetes objects: %w", err)
	}
	add := func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		if all = append(all, object); object.GetAPIVersion() == "" || object.GetKind() == "" {
			return fmt.Errorf("its object number %d needs an apiVersion and a kind", len(all))
		}
		return nil
	}
	for i := range documents {
		if document := &documents[i]; document.IsList() {
			err = errors.Join(err, document.EachListItem(add))
		} else {
			err = errors.Join(err, add(document))
		}
	}
	return all, err
}

// place leaves the binding to the scheduler, for which a claim may be waiting.
func place(pod *unstructured.Unstructured, node *corev1.Node) error {
	tolerations, _, _ := unstructured.NestedSlice(pod.Object, "spec", "tolerations")
	for _, toleration := range workload.Tolerations(node) {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&toleration)
		if err != nil {
			return err
		}
		tolerations = append(tolerations, fields)
	}
	return errors.Join(
		unstructured.SetNestedSlice(pod.Object, tolerations, "spec", "tolerations"),
		unstructured.SetNestedField(pod.Object, node.Labels[corev1.LabelHostname], "spec", "nodeSelector", corev1.LabelHostname))
}

// claims lists those of the pod's volumes, by name.
func claims(pod *corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && !slices.Contains(names, claim.ClaimName) {
			names = append(names, claim.ClaimName)
		}
	}
	return names
}
