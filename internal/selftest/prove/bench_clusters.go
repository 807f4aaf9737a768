package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nodeutil "k8s.io/kubernetes/pkg/util/node"
	imageutils "k8s.io/kubernetes/test/utils/image"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

const (
	benchNodes = 3
	readyPoll  = 50 * time.Millisecond
	readyLimit = 5 * time.Minute
)

// clusters compares embedded with a kind whose image holds the same programs.
func (b bench) clusters(ctx context.Context) error {
	// Cluster API's proxy asserts through the global Gomega, and no suite runs here.
	gomega.RegisterFailHandler(func(message string, _ ...int) { panic(message) })
	for _, provider := range []config.Provider{config.ProviderEmbedded, config.ProviderKind} {
		_, _ = fmt.Fprintln(b.Out, "Measuring a cluster on", provider)
		var seconds, memory []float64
		for range b.samples + 1 {
			took, mebibytes, err := b.startCluster(ctx, provider)
			if err != nil {
				return fmt.Errorf("a cluster on %s: %w", provider, err)
			}
			seconds, memory = append(seconds, took.Seconds()), append(memory, mebibytes)
		}
		// The first start warms the caches.
		b.figures[string(provider)+"ReadySeconds"], b.figures[string(provider)+"MiB"] = median(seconds[1:]), median(memory[1:])
	}
	b.figures["clusterReadyRatio"] = b.figures["embeddedReadySeconds"] / b.figures["kindReadySeconds"]
	b.figures["clusterMemoryRatio"] = b.figures["embeddedMiB"] / b.figures["kindMiB"]
	return nil
}

func (b bench) startCluster(ctx context.Context, name config.Provider) (took time.Duration, mebibytes float64, err error) {
	cfg := config.Default()
	cfg.Provider, cfg.Kind.Image = name, "build"
	settings := b.Settings
	settings.Artifacts = filepath.Join(settings.Artifacts, "bench", string(name))
	options, err := suite.ProviderOptions(settings, cfg, io.Discard)
	if err != nil {
		return 0, 0, err
	}
	closeRun, err := suite.OpenRun(&options)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, closeRun()) }()
	provider := suite.NewProvider(name, options)
	if err := provider.Check(ctx); err != nil {
		return 0, 0, err
	}
	before, err := usedMemory()
	if err != nil {
		return 0, 0, err
	}

	started := time.Now()
	defer func() { err = errors.Join(err, provider.Stop(context.WithoutCancel(ctx))) }()
	handle, err := provider.Start(ctx, nil)
	if err != nil {
		return 0, 0, err
	}
	cluster, err := provider.Connect(ctx, handle)
	if err != nil {
		return 0, 0, err
	}
	if err := runPodOnThreeNodes(ctx, cluster); err != nil {
		return 0, 0, err
	}
	took = time.Since(started)
	after, err := usedMemory()
	return took, after - before, err
}

func runPodOnThreeNodes(ctx context.Context, cluster proxy.Cluster) error {
	core := cluster.GetClientSet().CoreV1()
	nodes, err := core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for range benchNodes - len(nodes.Items) {
		if _, err := cluster.Claim(ctx, proxy.ClaimOptions{}); err != nil {
			return err
		}
	}
	pods := core.Pods(metav1.NamespaceDefault)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "bench"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "pause", Image: imageutils.GetPauseImageName()}}},
	}
	return poll.For(ctx, poll.Interval{Timeout: readyLimit, Poll: readyPoll}, "a pod to run", func(ctx context.Context) (string, error) {
		current, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err != nil {
			// Creating it is refused until the default service account exists.
			_, refusal := pods.Create(ctx, pod, metav1.CreateOptions{})
			return poll.Obstacle(cmp.Or(refusal, err))
		}
		if nodes, err = core.Nodes().List(ctx, metav1.ListOptions{}); err != nil {
			return "", err
		}
		ready := slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return !nodeutil.IsNodeReady(&node) })
		if current.Status.Phase != corev1.PodRunning || len(ready) < benchNodes {
			return fmt.Sprintf("it is %s, and %d nodes are Ready", current.Status.Phase, len(ready)), nil
		}
		return "", nil
	})
}
