package orphans

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/aftermath-e2e/aftermath/internal/machine/footprint"
)

// AskKubelet gives Search.KubeletPods for a cluster.
func AskKubelet(client kubernetes.Interface) func(ctx context.Context, node string) ([]string, error) {
	return func(ctx context.Context, node string) ([]string, error) {
		answer, err := client.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("pods").DoRaw(ctx)
		if err != nil {
			return nil, err
		}
		var pods metav1.PartialObjectMetadataList
		if err := json.Unmarshal(answer, &pods); err != nil {
			return nil, fmt.Errorf("reading kubelet's list of pods: %w", err)
		}
		var uids []string
		for _, pod := range pods.Items {
			uids = append(uids, string(pod.UID))
		}
		return uids, nil
	}
}

func isLiveStatic(trace footprint.Trace) bool { return trace.InUse && footprint.IsStatic(trace.Pod) }

// withDefinedStaticPods marks what belongs to a static pod that does not run, but
// that kubelet still has. If kubelet cannot say, it leaves those pods out, and fails.
func (s Search) withDefinedStaticPods(ctx context.Context, node string, suspects []footprint.Trace) ([]footprint.Trace, error) {
	inDoubt := func(trace footprint.Trace) bool { return !trace.InUse && footprint.IsStatic(trace.Pod) }
	first := slices.IndexFunc(suspects, inDoubt)
	if first < 0 {
		return suspects, nil
	}
	defined, err := s.KubeletPods(ctx, node)
	if err != nil {
		err = fmt.Errorf("static pod %s does not run and has no mirror pod, and only kubelet can say whether it was removed; asking needs get on nodes/proxy: %w", suspects[first].Pod, err)
		return slices.DeleteFunc(suspects, inDoubt), err
	}
	for i, trace := range suspects {
		suspects[i].InUse = trace.InUse || inDoubt(trace) && slices.Contains(defined, trace.Pod)
	}
	return suspects, nil
}
