package existing

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/proxy/existing"
	"github.com/aftermath-e2e/aftermath/internal/provider/existing/runs"
)

func TestDownRemovesADeadRunAndOnlyThat(t *testing.T) {
	s := withoutApprover(t)
	dead, alive, foreign := s.options.RunID+"-dead", s.options.RunID+"-alive", s.options.RunID+"-foreign"
	s.beginRun(alive)
	deadProbe, stopHeartbeat := s.beginRun(dead)
	stopHeartbeat()
	// The third is that of a run of the provider that made the cluster.
	for _, runID := range []string{dead, alive, foreign} {
		s.addNamespace(runID+"-spec", map[string]string{proxy.RunLabel: runID})
	}
	lookalike := runs.Home(dead) + "-2"
	s.addNamespace(lookalike, nil)

	code, output := s.command(nil, "bin/aftermath", "down", "--config", s.write(s.settings()))

	s.Expect(code).To(BeZero())
	s.Expect(output).To(ContainSubstring("Removing what the dead run %s left", dead))
	s.Expect(deadProbe.Exec(t.Context(), proxy.Command{Args: []string{"true"}})).NotTo(Succeed())
	for name, stays := range map[string]bool{
		runs.Home(dead): false, dead + "-spec": false,
		runs.Home(alive): true, alive + "-spec": true, foreign + "-spec": true, lookalike: true,
	} {
		namespace, err := s.GetClientSet().CoreV1().Namespaces().Get(t.Context(), name, metav1.GetOptions{})
		if stays {
			s.Expect(err).NotTo(HaveOccurred())
			s.Expect(namespace.DeletionTimestamp).To(BeNil(), name)
		} else {
			s.Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"), name)
		}
	}
}

// beginRun starts a run that has a probe pod, and that clears nothing up.
func (s *userCluster) beginRun(runID string) (probe proxy.Machine, stopHeartbeat func()) {
	options := s.options
	options.Config, options.RunID, options.RunDir, options.SkipCleanup = s.settings(), runID, s.t.TempDir(), true
	provider := existing.New(options)
	handle, err := provider.Start(s.t.Context(), nil)
	s.Expect(err).NotTo(HaveOccurred())
	stopHeartbeat = func() { s.Expect(provider.Stop(context.Background())).To(Succeed()) }
	s.t.Cleanup(func() {
		stopHeartbeat()
		s.deleteNamespace(runs.Home(runID))
	})
	cluster, err := provider.Connect(s.t.Context(), handle)
	s.Expect(err).NotTo(HaveOccurred())
	probe, err = cluster.Access(s.t.Context(), ordinaryNode)
	s.Expect(err).NotTo(HaveOccurred())
	return probe, stopHeartbeat
}

func (s *userCluster) addNamespace(name string, labels map[string]string) {
	s.Expect(s.GetClient().Create(s.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})).To(Succeed())
	s.t.Cleanup(func() { s.deleteNamespace(name) })
}

func (s *userCluster) deleteNamespace(name string) {
	err := s.GetClientSet().CoreV1().Namespaces().Delete(context.Background(), name, metav1.DeleteOptions{})
	s.Expect(client.IgnoreNotFound(err)).To(Succeed())
}
