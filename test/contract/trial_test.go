package contract

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	imageutils "k8s.io/kubernetes/test/utils/image"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/build/images"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
)

const (
	addonImage   = "example.com/addon:contract"
	addonTimeout = time.Minute
)

// trial is a trial's cluster, and the values for the manifests in testdata.
type trial struct {
	trialcluster.Cluster
	api       *kubernetes.Clientset
	objects   client.Client
	variables map[string]string
}

func (s subject) newTrial(t *testing.T, archives ...string) trial {
	g, began := NewWithT(t), time.Now()
	// What it was given a context for must outlive that context.
	starting, started := context.WithCancel(t.Context())
	defer started()
	made, err := s.Cluster.(trialcluster.Maker).NewTrialCluster(starting, trialcluster.Options{Archives: archives})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(made.Release(context.Background())).To(Succeed()) })
	t.Logf("made in %s", time.Since(began).Round(time.Millisecond))

	rest, err := clientcmd.BuildConfigFromFlags("", made.Kubeconfig())
	g.Expect(err).NotTo(HaveOccurred())
	rest.QPS = -1
	objects, err := client.New(rest, client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	return trial{made, kubernetes.NewForConfigOrDie(rest), objects, map[string]string{}}
}

func (c trial) create(t *testing.T, manifest string) {
	g := NewWithT(t)
	content, err := os.ReadFile(filepath.Join("testdata", manifest))
	g.Expect(err).NotTo(HaveOccurred())
	for document := range strings.SplitSeq(os.Expand(string(content), func(name string) string { return c.variables[name] }), "\n---\n") {
		var object unstructured.Unstructured
		g.Expect(yaml.Unmarshal([]byte(document), &object)).To(Succeed())
		g.Expect(c.objects.Create(t.Context(), &object)).To(Succeed())
	}
}

func addonArchive(t *testing.T, platform programs.Platform) string {
	g, dir := NewWithT(t), t.TempDir()
	program, archive := filepath.Join(dir, "addon"), filepath.Join(dir, "addon.tar")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", program, "./testdata/addon")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux"), os.Stderr
	g.Expect(build.Run()).To(Succeed())
	// Its user's name is in a lower layer.
	base := filepath.Join(dir, "base.tar")
	layer, err := io.ReadAll(images.Tar([]images.File{{Path: "/etc/passwd", Content: []byte("addon:x:65532:65532::/:/bin/false\n")}}))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(base, layer, 0o644)).To(Succeed())
	g.Expect(images.WriteFile(archive, images.Image{
		Names: []string{addonImage}, Platform: platform, BaseLayers: []string{base}, Files: []images.File{{Path: "/addon", Source: program}},
		Config: images.Config{Entrypoint: []string{"/addon"}, User: "addon"},
	})).To(Succeed())
	return archive
}

// hostSettings are those that kube-proxy sets by default, and that no namespace confines.
func hostSettings() (values []string) {
	for _, path := range []string{"/proc/sys/net/netfilter/nf_conntrack_max", "/sys/module/nf_conntrack/parameters/hashsize"} {
		value, _ := os.ReadFile(path) // Not every system has them.
		values = append(values, string(value))
	}
	return values
}

func (s subject) checkTrialCluster(t *testing.T) {
	s.need(t, trialcluster.Capability)
	g, settings, archive := NewWithT(t), hostSettings(), addonArchive(t, programs.Linux())
	c := s.newTrial(t, archive)

	listener, address, err := c.Listen(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	host, _, err := net.SplitHostPort(address)
	g.Expect(err).NotTo(HaveOccurred())
	certificate, key, err := cert.GenerateSelfSignedCertKey("addon.default.svc", []net.IP{net.ParseIP(host)}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	serveTeapot(t, listener, certificate, key)
	authentication, err := c.api.CoreV1().ConfigMaps("kube-system").Get(t.Context(), "extension-apiserver-authentication", metav1.GetOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	mark := s.runID + "-addon"
	c.variables = map[string]string{
		"ADDON_IMAGE": addonImage, "BUSYBOX_IMAGE": imageutils.GetE2EImage(imageutils.BusyBox), "MARK": mark, "LISTENER": address,
		"CERTIFICATE": strconv.Quote(string(certificate)), "KEY": strconv.Quote(string(key)), "CA_BUNDLE": base64.StdEncoding.EncodeToString(certificate),
		"FRONT_PROXY_CA": strconv.Quote(authentication.Data["requestheader-client-ca-file"]),
	}
	c.create(t, "addon.yaml")
	t.Run("pods reach a Service by name", c.checkServices)
	c.create(t, "extensions.yaml")
	t.Run("admission", c.checkAdmission)
	t.Run("aggregation", c.checkAggregation)
	t.Run("custom objects", c.checkCustomObjects)
	t.Run("audit log", c.checkAuditLog)
	t.Run("another trial has its own objects and images", func(t *testing.T) { s.checkSecondTrial(t, c) })
	t.Run("bad archives", s.checkBadArchives)
	t.Run("release", func(t *testing.T) { c.checkRelease(t, mark) })
	g.Expect(hostSettings()).To(Equal(settings))
}

func serveTeapot(t *testing.T, listener net.Listener, certificate, key []byte) {
	pair, err := tls.X509KeyPair(certificate, key)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server := &httptest.Server{Listener: listener, TLS: &tls.Config{Certificates: []tls.Certificate{pair}}, Config: &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }),
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
}

func (c trial) node(t *testing.T) proxy.Machine {
	g := NewWithT(t)
	nodes, err := c.api.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(nodes.Items).To(HaveLen(1))
	node, err := c.Access(t.Context(), nodes.Items[0].Name)
	g.Expect(err).NotTo(HaveOccurred())
	releaser(t, node)
	return node
}

func (s subject) checkSecondTrial(t *testing.T, first trial) {
	const copied = "example.com/copied:contract"
	g, archive := NewWithT(t), filepath.Join(t.TempDir(), "oci.tar.gz")
	var exported bytes.Buffer
	g.Expect(first.node(t).Exec(t.Context(), proxy.Command{Stdout: &exported, Args: []string{"sh", "-ec",
		`ctr -n k8s.io images tag "$0" "$1" >&2; ctr -n k8s.io images export --local --skip-manifest-json - "$1" | gzip -1`, addonImage, copied,
	}})).To(Succeed())
	g.Expect(os.WriteFile(archive, exported.Bytes(), 0o644)).To(Succeed())

	second := s.newTrial(t, archive)
	g.Expect(shell(t, second.node(t), "ctr -n k8s.io images list --quiet")).To(And(ContainSubstring(copied), Not(ContainSubstring(addonImage))))
	_, err := second.api.CoreV1().Services("default").Get(t.Context(), "addon", metav1.GetOptions{})
	g.Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

func (c trial) checkServices(t *testing.T) {
	g, node := NewWithT(t), c.node(t)
	g.Eventually(func() string { return shell(t, node, "cd /proc/1/root/var/lib; grep -r . answers | sort") }, addonTimeout, poll).
		Should(Equal("answers/other-pod:hello\nanswers/own-pod:hello"))
}

func (c trial) checkAdmission(t *testing.T) {
	for asked, answer := range map[string]string{"service": "refused by the add-on", "listener": "status code 418"} {
		// The API server takes a moment to learn of a webhook.
		NewWithT(t).Eventually(func() error {
			return c.objects.Create(t.Context(), &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "asking", Labels: map[string]string{"ask": asked}},
			}, client.DryRunAll)
		}, addonTimeout, poll).Should(MatchError(ContainSubstring(answer)))
	}
}

func (c trial) get(ctx context.Context, path string) func() ([]byte, error) {
	return func() ([]byte, error) { return c.api.RESTClient().Get().AbsPath(path).DoRaw(ctx) }
}

func (c trial) checkAggregation(t *testing.T) {
	NewWithT(t).Eventually(c.get(t.Context(), "/apis/aggregated.example.com/v1/caller"), addonTimeout, poll).Should(BeEquivalentTo("vouched for by front-proxy-client"))
}

func (c trial) checkCustomObjects(t *testing.T) {
	g := NewWithT(t)
	widget := &unstructured.Unstructured{}
	widget.SetAPIVersion("example.com/v1")
	widget.SetKind("Widget")
	widget.SetName("one")
	g.Eventually(func() error { return c.objects.Create(t.Context(), widget) }, addonTimeout, poll).Should(Succeed())
	g.Expect(c.get(t.Context(), "/apis/example.com/v2/widgets/one")()).To(ContainSubstring(`"converted":true`))

	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: "child", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(widget, widget.GroupVersionKind())},
	}}
	g.Expect(c.objects.Create(t.Context(), child)).To(Succeed())
	g.Expect(c.objects.Delete(t.Context(), widget)).To(Succeed())
	deleted := time.Now()
	g.Eventually(func() error { return c.objects.Get(t.Context(), client.ObjectKeyFromObject(child), child) }, addonTimeout, poll).
		Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	t.Logf("its child was collected in %s", time.Since(deleted).Round(time.Millisecond))
}

func (c trial) checkAuditLog(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithTimeout(t.Context(), addonTimeout)
	defer cancel()
	log, err := c.AuditLog(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = log.Close() }()
	lines := bufio.NewScanner(log)
	readUntil := func(write string) {
		for lines.Scan() {
			var event struct {
				APIVersion, Level, Stage, Verb string
				ObjectRef                      struct{ Resource, Name string }
			}
			g.Expect(json.Unmarshal(lines.Bytes(), &event)).To(Succeed())
			g.Expect([]string{event.APIVersion, event.Level, event.Stage}).To(HaveExactElements("audit.k8s.io/v1", "Metadata", "ResponseComplete"))
			g.Expect(event.Verb).NotTo(BeElementOf("get", "list", "watch"))
			if event.Verb+" "+event.ObjectRef.Resource+"/"+event.ObjectRef.Name == write {
				return
			}
		}
		t.Fatalf("the log ended without %q: %v", write, lines.Err())
	}
	readUntil("create services/addon")
	g.Expect(c.objects.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "later"}})).To(Succeed())
	readUntil("create configmaps/later")
	cancel()
	for lines.Scan() { // It must end.
	}
}

func (s subject) checkBadArchives(t *testing.T) {
	text := filepath.Join(t.TempDir(), "notes.tar")
	NewWithT(t).Expect(os.WriteFile(text, []byte("no archive"), 0o644)).To(Succeed())
	for archive, want := range map[string]string{
		text: "no usable OCI or Docker archive", text + ".absent": "no such file",
		addonArchive(t, programs.Platform{OS: "linux", Arch: "mips"}): "another architecture",
	} {
		made, err := s.Cluster.(trialcluster.Maker).NewTrialCluster(t.Context(), trialcluster.Options{Archives: []string{archive}})
		if err == nil {
			err = made.Release(t.Context())
		}
		t.Log(err)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(archive), ContainSubstring(want))))
	}
}

func (c trial) checkRelease(t *testing.T, mark string) {
	g := NewWithT(t)
	// Where the cluster shares this machine's kernel, its pod's cgroup lies within its own.
	var cgroups []string
	for _, process := range processesWith(mark) {
		membership, err := os.ReadFile(filepath.Join(process, "cgroup"))
		g.Expect(err).NotTo(HaveOccurred())
		for line := range strings.Lines(string(membership)) {
			fields := strings.SplitN(line, ":", 3)
			if node, _, found := strings.Cut(fields[2], "/machine-"); found {
				cgroups = append(cgroups, filepath.Join("/sys/fs/cgroup", fields[1], node))
			}
		}
	}
	t.Logf("%d of its cgroups are in sight", len(cgroups))

	began := time.Now()
	g.Expect(c.Release(t.Context())).To(Succeed())
	t.Logf("released in %s", time.Since(began).Round(time.Millisecond))
	g.Expect(processesWith(mark)).To(BeEmpty())
	g.Expect(cgroups).NotTo(ContainElement(BeADirectory()))
	g.Expect(filepath.Dir(c.Kubeconfig())).NotTo(BeADirectory())
	_, err := c.get(t.Context(), "/version")()
	g.Expect(err).To(HaveOccurred())
}

// processesWith lists the folders in this machine's /proc whose command has the argument.
func processesWith(argument string) (found []string) {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline") // The pattern is valid.
	for _, path := range commands {
		if command, _ := os.ReadFile(path); strings.Contains(string(command), "\x00"+argument+"\x00") {
			found = append(found, filepath.Dir(path))
		}
	}
	return found
}
