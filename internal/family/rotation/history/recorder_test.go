package history

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

// recordPod starts a recorder whose pod watch delivers only what the test sends.
func recordPod(t *testing.T) (*Recorder, *corev1.Pod, *fake.Clientset, *watch.RaceFreeFakeWatcher) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "bare", UID: "u", ResourceVersion: "2"}}
	client, events := fake.NewClientset(pod), watch.NewRaceFreeFake()
	client.PrependWatchReactor("pods", clienttesting.DefaultWatchReactor(events, nil))
	recorder, err := Start(t.Context(), client, pod.Namespace)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return recorder, pod, client, events
}

func TestAStalledWatchIsNoQuietCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		recorder, pod, client, events := recordPod(t)
		g.Expect(recorder.CatchUp(t.Context(), time.Second, nodeName)).To(Succeed())

		g.Expect(client.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{})).To(Succeed())
		g.Expect(recorder.CatchUp(t.Context(), time.Second, nodeName)).To(MatchError(ContainSubstring("behind the API")))

		events.Delete(pod)
		g.Expect(recorder.CatchUp(t.Context(), time.Second, nodeName)).To(Succeed())
		g.Expect(recorder.Record()).To(HaveField("Pods", ConsistOf(HaveField("Gone()", true))))
	})
}

func TestAGapInAWatchIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder, _, _, events := recordPod(t)
		events.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
		synctest.Wait()
		_, err := recorder.Record()
		NewWithT(t).Expect(err).To(MatchError("the watch on pods ended: too old"))
	})
}
