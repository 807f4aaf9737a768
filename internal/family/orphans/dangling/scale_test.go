package dangling

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

const (
	podsPerOwner   = 10
	objectsPerType = 20
)

// madeUpAPI makes each page when it is asked for, so that the heap is the audit's.
type madeUpAPI struct {
	pods, types int
	// lostOwners is how many of the pods' owners are gone.
	lostOwners int

	mutex    sync.Mutex
	peakHeap uint64
}

var (
	annotations = map[string]string{"bulk": strings.Repeat("x", 3<<10)}
	bigSchema   = strings.Repeat("x", 200<<10)
)

func (m *madeUpAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	m.mutex.Lock()
	m.peakHeap = max(m.peakHeap, live[0].Value.Uint64())
	m.mutex.Unlock()

	resource := path.Base(r.URL.Path)
	first, end := 0, objectsPerType
	switch resource {
	case "api", "apis":
		w.Header().Set("Content-Type", discovery.AcceptV2)
		_ = json.NewEncoder(w).Encode(m.discovery(resource))
		return
	case "pods":
		end = m.pods
	case "replicasets":
		first, end = m.lostOwners, m.pods/podsPerOwner
	case "customresourcedefinitions":
		end = m.types
	}
	query := r.URL.Query()
	if name, byName := strings.CutPrefix(query.Get("fieldSelector"), "metadata.name="); byName {
		wanted, _ := strconv.Atoi(name)
		first, end = max(first, wanted), min(end, wanted+1)
	}
	resumed, _ := strconv.Atoi(query.Get("continue"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	page := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"}}
	if first = max(first, resumed); first+limit < end {
		end = first + limit
		page.Continue = strconv.Itoa(end)
	}
	if resource == "customresourcedefinitions" {
		_, _ = fmt.Fprintf(w, `{"metadata": {"continue": %q}, "items": [`, page.Continue)
		for i := first; i < end; i++ {
			_, _ = fmt.Fprintf(w, `%s{"metadata": {"name": "%d"}, "spec": {"versions": [{"schema": "%s"}]}}`, strings.Repeat(",", min(i-first, 1)), i, bigSchema)
		}
		_, _ = fmt.Fprint(w, "]}")
		return
	}
	for i := first; i < end; i++ {
		meta := metav1.ObjectMeta{Namespace: "app", Name: strconv.Itoa(i), UID: uidOf(resource, i), Annotations: annotations}
		if owner := i / podsPerOwner; resource == "pods" {
			meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: strconv.Itoa(owner), UID: uidOf("replicasets", owner)}}
		}
		page.Items = append(page.Items, metav1.PartialObjectMetadata{ObjectMeta: meta})
	}
	w.Header().Set("Content-Type", apiruntime.ContentTypeProtobuf)
	_ = protobuf.NewSerializer(nil, nil).Encode(&page, w)
}

func uidOf(resource string, n int) types.UID { return types.UID(fmt.Sprintf("%s-%024d", resource, n)) }

func (m *madeUpAPI) discovery(root string) (list discoveryv2.APIGroupDiscoveryList) {
	serve := func(group, kind string) {
		list.Items = append(list.Items, discoveryv2.APIGroupDiscovery{
			ObjectMeta: metav1.ObjectMeta{Name: group},
			Versions: []discoveryv2.APIVersionDiscovery{{Version: "v1", Resources: []discoveryv2.APIResourceDiscovery{{
				Resource: strings.ToLower(kind) + "s", ResponseKind: &metav1.GroupVersionKind{Kind: kind},
				Scope: discoveryv2.ScopeNamespace, Verbs: []string{"list", "delete"},
			}}}},
		})
	}
	if root == "api" {
		serve("", "Pod")
		return list
	}
	serve("apps", "ReplicaSet")
	serve(definitionKind.Group, definitionKind.Kind)
	for i := range m.types {
		serve(fmt.Sprintf("g%d.example.test", i), fmt.Sprint("Widget", i))
	}
	return list
}

func (m *madeUpAPI) audit(t testing.TB) Result {
	server := httptest.NewServer(m)
	defer server.Close()
	result, err := Audit{
		Config: &rest.Config{Host: server.URL}, Watch: config.Interval{Timeout: time.Nanosecond}, Limit: 10 * time.Minute, Answer: time.Minute,
	}.Run(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return result
}

func TestMoreSuspectsThanFitAreAGap(t *testing.T) {
	g := NewWithT(t)
	const pods = maxSuspects/2 + podsPerOwner
	result := (&madeUpAPI{pods: pods, lostOwners: pods / podsPerOwner}).audit(t)
	g.Expect(len(result.Findings)).To(Equal(maxSuspects / 2))
	g.Expect(result.Unseen).To(ConsistOf(HavePrefix("pods: too many dangle")))
}

func BenchmarkAudit(b *testing.B) {
	const maxHeapMiB = 128
	for _, size := range []struct {
		name                              string
		pods, types, lostOwners, findings int
	}{
		{"x1", 15_000, 100, 10, 100},
		{"x10", 150_000, 1000, 10, 100},
		{"x10-all-dangling", 150_000, 1000, 15_000, maxSuspects / 2},
	} {
		b.Run(size.name, func(b *testing.B) {
			runtime.GC()
			api := &madeUpAPI{pods: size.pods, types: size.types, lostOwners: size.lostOwners}
			for b.Loop() {
				result := api.audit(b)
				if len(result.Findings) != size.findings || result.Listed["pods"] != size.pods || len(result.Listed) != size.types+3 {
					b.Fatalf("it has %d findings, and %s", len(result.Findings), result.Coverage())
				}
			}
			peak := float64(api.peakHeap) / (1 << 20)
			if b.ReportMetric(peak, "peak-live-MiB"); peak > maxHeapMiB {
				b.Errorf("the live heap reached %.0f MiB, over %d", peak, maxHeapMiB)
			}
		})
	}
}
