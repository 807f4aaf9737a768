package dangling

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/build/programs"
	"github.com/aftermath-e2e/aftermath/internal/selftest/testplane"
)

// plane is one subtest's view of an API server that has no controllers.
type plane struct {
	*WithT
	testplane.Plane
	t       *testing.T
	client  kubernetes.Interface
	kubectl string
}

func startPlane(t *testing.T) plane {
	if os.Getenv("AFTERMATH_INTEGRATION") != "1" {
		t.Skip("starts an API server: set AFTERMATH_INTEGRATION=1")
	}
	p := plane{Plane: testplane.Start(t)}
	p.client, p.kubectl = kubernetes.NewForConfigOrDie(p.Config), filepath.Join(t.TempDir(), "kubectl")
	p = p.in(t)
	p.Expect(os.Symlink(p.Program(t, programs.Kubectl), p.kubectl)).To(Succeed())
	return p
}

func (p plane) in(t *testing.T) plane {
	p.WithT, p.t = NewWithT(t), t
	p.SetDefaultEventuallyTimeout(time.Minute)
	p.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	return p
}

// try runs a script as a user would, with a kubectl that knows only this server.
func (p plane) try(script, input string) (string, error) {
	command := exec.Command("bash", "-ec", script)
	home := filepath.Dir(p.kubectl)
	command.Env, command.Stdin = []string{"PATH=" + home, "HOME=" + home, "KUBECONFIG=" + p.Kubeconfig}, strings.NewReader(input)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (p plane) run(script string) string {
	p.t.Helper()
	output, err := p.try(script, "")
	p.Expect(err).NotTo(HaveOccurred(), "%s\n%s", script, output)
	return output
}

func (p plane) create(manifest string) {
	p.t.Helper()
	output, err := p.try("kubectl create --validate=false -f -", manifest)
	p.Expect(err).NotTo(HaveOccurred(), output)
}

func (p plane) removeConfigMap(name string) {
	p.Expect(p.client.CoreV1().ConfigMaps("default").Delete(context.Background(), name, metav1.DeleteOptions{})).To(Succeed())
}

// tamperer may answer a request in the server's place.
type tamperer func(*http.Request) *http.Response

type tampered struct {
	next   http.RoundTripper
	mutex  *sync.Mutex
	tamper tamperer
}

func (t tampered) RoundTrip(request *http.Request) (*http.Response, error) {
	t.mutex.Lock()
	response := t.tamper(request)
	t.mutex.Unlock()
	if response != nil {
		return response, nil
	}
	return t.next.RoundTrip(request)
}

func (p plane) newAudit(tamper tamperer) Audit {
	client := rest.CopyConfig(p.Config)
	if tamper != nil {
		client.Wrap(func(next http.RoundTripper) http.RoundTripper { return tampered{next, &sync.Mutex{}, tamper} })
	}
	return Audit{Config: client, RunID: "own", Watch: config.Interval{Timeout: 400 * time.Millisecond, Poll: 200 * time.Millisecond}, Limit: 5 * time.Minute, Answer: time.Minute}
}

func (p plane) result(audit Audit) Result {
	p.t.Helper()
	result, err := audit.Run(p.t.Context())
	p.Expect(err).NotTo(HaveOccurred())
	return result
}

func (p plane) audit() Result { return p.result(p.newAudit(nil)) }

func (p plane) expectClean(result Result) {
	p.t.Helper()
	p.Expect(result).To(And(HaveField("Findings", BeEmpty()), HaveField("Unseen", BeEmpty()), HaveField("Forbidden", BeEmpty()), HaveField("Unserved", BeEmpty())))
}

func descriptions(result Result) []string {
	var all []string
	for _, finding := range result.Findings {
		all = append(all, finding.Description)
	}
	return all
}

func commandOf(remedy string) string {
	_, command, _ := strings.Cut(remedy, ": kubectl ")
	return "kubectl " + command
}
