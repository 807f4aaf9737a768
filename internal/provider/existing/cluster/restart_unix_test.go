//go:build unix

package cluster

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/provider/provision"
)

func TestUsersCommands(t *testing.T) {
	g := NewWithT(t)
	cfg := config.Default()
	c := &Cluster{options: provision.Options{Config: cfg}}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.NodeSpec{ProviderID: "made:///$(up)"}}
	run := func(script string) (string, error) {
		return c.runCommand(t.Context(), "existing.replace", []string{"sh", "-c", script}, node, "b")
	}

	g.Expect(run(`echo "$NODE_NAME $PROVIDER_ID $WANTED_NODE_NAME"`)).To(Equal("a made:///$(up) b"))
	g.Expect(run("echo no quota >&2; exit 4")).Error().To(MatchError("existing.replace failed for a: exit status 4: no quota"))

	cfg.Intervals = map[string]config.Interval{"default/wait-machines": {Timeout: 50 * time.Millisecond}}
	g.Expect(run("sleep 600")).Error().To(MatchError(ContainSubstring("did not end within default/wait-machines")))
}
