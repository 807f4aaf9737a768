package runs

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
)

func TestANodeHasOneHolder(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	registry := &Registry{Client: fake.NewClientset()}

	g.Expect(registry.Hold(ctx, "a", "node")).To(BeEmpty())
	g.Expect(registry.Hold(ctx, "a", "node")).To(ContainSubstring("another spec"))
	g.Expect(registry.Hold(ctx, "b", "node")).To(ContainSubstring(Home("a")))
	g.Expect(registry.Hold(ctx, "b", "other")).To(BeEmpty())

	// The refused b must have left no hold of its own.
	g.Expect(registry.Unhold(ctx, "a", "node")).To(Succeed())
	g.Expect(registry.Hold(ctx, "c", "node")).To(BeEmpty())
}

func TestAnotherRunsPodKeepsANodeFromBeingHeld(t *testing.T) {
	g := NewWithT(t)
	registry := &Registry{Client: fake.NewClientset(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: Home("a"), Name: "scratch", Labels: map[string]string{proxy.RunLabel: "a"}},
		Spec:       corev1.PodSpec{NodeName: "node"},
	})}
	g.Expect(registry.Hold(t.Context(), "b", "node")).To(ContainSubstring(Home("a")))
	g.Expect(registry.Hold(t.Context(), "a", "node")).To(BeEmpty())
}
