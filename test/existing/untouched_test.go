package existing

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/kube"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

func TestShippedConfigLeavesTheClusterAsItWas(t *testing.T) {
	s := plain(t)
	s.Eventually(s.objects).Should(ContainElement(HavePrefix("leases kube-node-lease "+ordinaryNode)), "the last object of a new cluster")
	objects, onNode := s.objects(), s.watchNode(ordinaryNode)

	run := s.runCommand([]string{"KUBECONFIG=" + s.GetKubeconfigPath()}, "make", "e2e", "E2E_CONF_FILE=config/existing.yaml")

	s.Expect(s.objects()).To(ConsistOf(objects), "the objects, as soon as the run has ended")
	s.Eventually(onNode).WithTimeout(30 * time.Second).Should(residue.BeClean())
	s.Expect(run.code).To(BeZero())
	s.Expect(run.output).To(ContainSubstring("server %s, context ", s.GetRESTConfig().Host))
	s.expectAll(run.Report, "passed", "subpath.pod-terminates", "subpath.node-clean", "subpath.after-restart",
		"subpath.source-deleted", "orphans.none", "orphans.api")
	s.expectAll(run.Report, "skipped.*set existing.disposableNodes", "rotation.node-replaced", "rotation.reboot-keeps-node",
		"subpath.kubelet-down", "leak.failed-start", "bootstrap.converges")
	s.expectAll(run.Report, "skipped.*adoption.template", "adoption.machines-kept")
}

// objects words every object but events and the tests' own types, with what a run could have changed in it.
func (s *userCluster) objects() []string {
	restConfig := s.GetRESTConfig()
	restConfig.QPS, restConfig.WarningHandler = -1, rest.NoWarnings{}
	served, err := kube.Discover(s.t.Context(), s.GetClientSet().Discovery())
	s.Expect(err).NotTo(HaveOccurred())
	api := metadata.NewForConfigOrDie(restConfig)

	var worded []string
	for _, resource := range served.Resources {
		if !resource.Stored || resource.Resource == "events" || resource.Group == "example.test" {
			continue
		}
		list, err := api.Resource(resource.GroupVersionResource).List(s.t.Context(), metav1.ListOptions{})
		s.Expect(err).NotTo(HaveOccurred())
		for _, object := range list.Items {
			worded = append(worded, fmt.Sprintln(resource.Resource, object.Namespace, object.Name, object.UID, object.Generation, object.Labels, object.Annotations))
		}
	}
	nodes, err := s.GetClientSet().CoreV1().Nodes().List(s.t.Context(), metav1.ListOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	for _, node := range nodes.Items {
		worded = append(worded, fmt.Sprintln(node.Name, node.Spec.String(), node.Status.NodeInfo.BootID))
	}
	return worded
}

// watchNode returns a function that lists what has come to a node since.
func (s *userCluster) watchNode(name string) func() (*residue.Snapshot, error) {
	machine, err := s.Access(s.t.Context(), name)
	s.Expect(err).NotTo(HaveOccurred())
	host, err := remote.Attach(s.t.Context(), machine, s.options.Programs)
	s.Expect(err).NotTo(HaveOccurred())
	// Any pod changes the kubelet's and the runtime's own files, so the folders are
	// those that the suite's pods and volumes use.
	options := residue.Options{
		Kinds:   []residue.Kind{residue.Process, residue.Socket, residue.Mount, residue.File, residue.Namespace, residue.Lease},
		Folders: []residue.Folder{{Path: "/var/lib/kubelet/pods"}, {Path: "/tmp"}, {Path: "/opt", OneFilesystem: true}, {Path: "/etc"}},
	}
	before, err := host.Snapshot(s.t.Context(), options)
	s.Expect(err).NotTo(HaveOccurred())
	return func() (*residue.Snapshot, error) {
		after, err := host.Snapshot(s.t.Context(), options)
		if err != nil {
			return nil, err
		}
		return residue.Diff(before, after), nil
	}
}
