package cluster

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func TestOnCgroupV2AScratchPodIsEnteredOnlyOnceSystemdIsUp(t *testing.T) {
	for console, want := range map[string]bool{
		"":                             false,
		"INFO: detected cgroup v1\r\n": true,
		"INFO: detected cgroup v2\r\n": false,
		"INFO: detected cgroup v2\r\n[  OK  ] Reached target \x1b[0;1;39mmulti-user.target\x1b[0m - Multi-User System.\r\n": true,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, console) }))
		t.Cleanup(server.Close)
		m := podMachine{
			cluster: &Cluster{client: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})},
			pod:     &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "home", Name: "scratch"}},
		}
		obstacle, err := m.obstacleToEntering(t.Context())
		NewWithT(t).Expect(obstacle == "", err).To(Equal(want), console)
	}
}
