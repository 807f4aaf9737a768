package orphans

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// world is a made-up cluster on a made-up clock.
type world struct {
	*WithT
	client *fake.Clientset
	// holds says which pods a node has at a time since the start.
	holds func(node string, at time.Duration) ([]string, error)
	// stopped says that no pod has a process, and defined answers for kubelet.
	stopped  bool
	defined  func(context.Context, string) ([]string, error)
	selector string
	started  time.Time

	mutex          sync.Mutex
	open, mostOpen int
}

func inWorld(t *testing.T, objects []runtime.Object, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		test(&world{
			WithT: NewWithT(t), client: fake.NewClientset(objects...), started: time.Now(),
			holds: func(string, time.Duration) ([]string, error) { return nil, nil },
		})
	})
}

type machine struct {
	proxy.Machine
	world *world
	name  string
}

func (machine) Platform() proxy.Platform { return proxy.Platform{OS: "linux"} }

func (m machine) Release(context.Context) error { m.world.count(-1); return nil }

func (m machine) Snapshot(context.Context, residue.Options) (*residue.Snapshot, error) {
	time.Sleep(time.Second)
	pods, err := m.world.holds(m.name, time.Since(m.world.started))
	snapshot := madeUpNode(pods...).Snapshot
	if m.world.stopped {
		snapshot.Processes = snapshot.Processes[:1]
	}
	return snapshot, err
}

func (machine) Runtime(context.Context) (probe.Runtime, error) { return probe.Runtime{}, nil }

func (w *world) count(opened int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.open += opened
	w.mostOpen = max(w.mostOpen, w.open)
}

func (w *world) search() (Result, error) {
	defer func() { w.Expect(w.open).To(BeZero(), "nodes left open") }()
	return Search{
		Client: w.client, WatchPods: w.client.CoreV1().Pods("").Watch, NodeSelector: w.selector, KubeletPods: w.defined,
		Access: func(_ context.Context, node string) (proxy.Machine, error) {
			w.count(1)
			return machine{world: w, name: node}, nil
		},
		Attach:     func(_ context.Context, m proxy.Machine) (footprint.Snapshotter, error) { return m.(machine), nil },
		Cleanup:    config.Interval{Timeout: 30 * time.Second, Poll: time.Second},
		Collection: config.Interval{Timeout: 3 * time.Minute, Poll: time.Second},
		Confirm:    5 * time.Second, Patience: time.Minute,
	}.Run(context.Background())
}

func (w *world) after(delay time.Duration, do func() error) {
	time.AfterFunc(delay, func() { w.Expect(do()).To(Succeed()) })
}

func node(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{"name": name}}}
}

func pod(n int, node string) *corev1.Pod {
	meta := metav1.ObjectMeta{Namespace: "app", Name: fmt.Sprint("web-", n), UID: types.UID(uidOf(n)), ResourceVersion: "9"}
	return &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: node}}
}

func TestPodsThatComeOrGoAreNoOrphans(t *testing.T) {
	const justDeleted, deletedMeanwhile, createdMeanwhile, orphan = 1, 2, 3, 4
	inWorld(t, []runtime.Object{node("a"), pod(deletedMeanwhile, "a")}, func(w *world) {
		pods := w.client.CoreV1().Pods("app")
		w.after(time.Millisecond, func() error { return pods.Delete(context.Background(), "web-2", metav1.DeleteOptions{}) })
		w.after(3*time.Second, func() error { return w.client.Tracker().Add(pod(createdMeanwhile, "a")) })
		w.holds = func(_ string, at time.Duration) ([]string, error) {
			held := []string{uidOf(orphan), uidOf(deletedMeanwhile), uidOf(createdMeanwhile)}
			if at < 25*time.Second {
				held = append(held, uidOf(justDeleted))
			}
			return held, nil
		}
		result, err := w.search()
		w.Expect(err).NotTo(HaveOccurred())
		w.Expect(result.Orphans).To(And(HaveLen(tracesPerPod), HaveEach(HaveField("Description", HaveSuffix(uidOf(orphan)+" on node a")))))
	})
}

func TestACleanClusterTakesOneLookAtAFewNodesAtATime(t *testing.T) {
	var nodes []runtime.Object
	for i := range 3 * nodesAtOnce {
		nodes = append(nodes, node(fmt.Sprint(i)))
	}
	inWorld(t, nodes, func(w *world) {
		w.Expect(w.search()).To(And(HaveField("Orphans", BeEmpty()), HaveField("Inspected", HaveLen(len(nodes))), HaveField("Gaps()", Succeed())))
		w.Expect(w.mostOpen).To(Equal(nodesAtOnce))
		w.Expect(time.Since(w.started)).To(Equal(3 * time.Second))
		w.Expect(w.client.Actions()).To(HaveEach(HaveField("GetVerb()", BeElementOf("get", "list", "watch"))))
	})
}

func TestANodeThatCannotBeInspectedIsNamedUnlessItLeaves(t *testing.T) {
	kwok := node("kwok")
	kwok.Labels["type"] = "kwok"
	inWorld(t, []runtime.Object{node("broken"), node("leaving"), node("sound"), kwok}, func(w *world) {
		w.after(10*time.Second, func() error {
			return w.client.CoreV1().Nodes().Delete(context.Background(), "leaving", metav1.DeleteOptions{})
		})
		w.holds = func(node string, _ time.Duration) ([]string, error) {
			if node == "sound" {
				return nil, nil
			}
			return nil, errors.New("no answer")
		}
		result, err := w.search()
		w.Expect(err).NotTo(HaveOccurred())
		w.Expect(result.Inspected).To(ConsistOf("sound"))
		w.Expect(result.Uninspected).To(ConsistOf("broken: no answer", HavePrefix("kwok: it is simulated")))
		w.Expect(result.Gaps()).To(MatchError(HavePrefix("2 of 3 nodes could not be inspected")))
	})
}

func TestNodesThatAreLeftOutAreNeitherCleanNorAbsent(t *testing.T) {
	inWorld(t, []runtime.Object{node("a"), pod(1, "a")}, func(w *world) {
		w.selector = "name=b"
		w.Expect(w.search()).To(And(HaveField("Orphans", BeEmpty()), HaveField("Gaps()", MatchError(ContainSubstring("no node to inspect")))))
	})
}

func TestAPodWithoutANodeIsAnOrphanOnceTheCollectorHasHadItsTime(t *testing.T) {
	inWorld(t, []runtime.Object{node("a"), pod(1, "gone"), pod(2, "gone")}, func(w *world) {
		w.after(70*time.Second, func() error {
			return w.client.CoreV1().Pods("app").Delete(context.Background(), "web-2", metav1.DeleteOptions{})
		})
		w.Expect(w.search()).To(HaveField("Orphans", ConsistOf(HaveField("Description", MatchRegexp(`^pod app/web-1 .* absent Node gone$`)))))
	})
}

func TestABrokenWatchIsAnErrorAndNoVerdict(t *testing.T) {
	inWorld(t, []runtime.Object{node("a")}, func(w *world) {
		w.client.PrependWatchReactor("pods", func(clienttesting.Action) (bool, watch.Interface, error) {
			return true, nil, apierrors.NewUnauthorized("the token has expired")
		})
		_, err := w.search()
		w.Expect(err).To(MatchError(HavePrefix("the watch on pods ended")))
	})
}

func TestANewPodIsNoOrphanWhenTheWatchIsSlow(t *testing.T) {
	inWorld(t, []runtime.Object{node("a")}, func(w *world) {
		events := watch.NewRaceFreeFake()
		w.client.PrependWatchReactor("pods", clienttesting.DefaultWatchReactor(events, nil))
		w.after(time.Millisecond, func() error { return w.client.Tracker().Add(pod(1, "a")) })
		w.after(time.Minute, func() error { events.Add(pod(1, "a")); return nil })
		w.holds = func(string, time.Duration) ([]string, error) { return []string{uidOf(1)}, nil }
		w.Expect(w.search()).To(HaveField("Orphans", BeEmpty()))
	})
}
