package orphans

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	restclient "k8s.io/client-go/rest"
)

func TestAStaticPodIsBlamedOnlyIfItIsNeitherRunningNorDefined(t *testing.T) {
	const static = "aaaaaaaabbbbbbbbccccccccdddddddd"
	live, refused := HaveEach(Satisfy(tolerated)), errors.New("forbidden")
	for name, c := range map[string]struct {
		stopped bool
		defined []string
		err     error
		orphans OmegaMatcher
		gaps    OmegaMatcher
	}{
		"running":        {err: refused, orphans: live, gaps: Succeed()},
		"defined":        {stopped: true, defined: []string{static}, orphans: live, gaps: Succeed()},
		"cannot be told": {stopped: true, err: refused, orphans: BeEmpty(), gaps: MatchError(ContainSubstring("get on nodes/proxy: forbidden"))},
		"removed": {stopped: true, defined: []string{uidOf(1)}, gaps: Succeed(), orphans: And(
			ContainElement(HaveField("Description", MatchRegexp(`/volume-subpaths/.*, of removed static pod `+static))), Not(ContainElement(Satisfy(tolerated))))},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, []runtime.Object{node("a")}, func(w *world) {
				w.stopped, w.defined = c.stopped, func(context.Context, string) ([]string, error) { return c.defined, c.err }
				w.holds = func(string, time.Duration) ([]string, error) { return []string{static}, nil }
				w.Expect(w.search()).To(And(HaveField("Orphans", c.orphans), HaveField("Gaps()", c.gaps)))
			})
		})
	}
}

func TestAskKubeletGoesThroughTheNodesProxy(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/nodes/a/proxy/pods", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"kind": "PodList", "items": [{"metadata": {"uid": "abc"}, "spec": {}}]}`))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	g, ask := NewWithT(t), AskKubelet(kubernetes.NewForConfigOrDie(&restclient.Config{Host: server.URL}))
	g.Expect(ask(t.Context(), "a")).To(ConsistOf("abc"))
	g.Expect(ask(t.Context(), "b")).Error().To(HaveOccurred())
}
