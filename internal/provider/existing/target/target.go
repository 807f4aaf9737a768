// Package target works out which cluster the user means, and whether the suite
// can run there. It changes nothing.
package target

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/internal/kube"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// Target is the cluster under test.
type Target struct {
	// Kubeconfig holds one context, and its paths are absolute.
	Kubeconfig *api.Config
	REST       *rest.Config
	client     *kubernetes.Clientset
	// answer is how long one check may take.
	answer time.Duration
	// throttled says that the server's last answer was "too many requests".
	throttled atomic.Bool
}

// Find reads existing.kubeconfig, else the kubeconfig that kubectl would. Only if
// there is none, and the config names its provider, it takes the pod's service account.
func Find(cfg *config.Config) (*Target, error) {
	kubeconfig, source, err := load(cfg)
	if err != nil {
		return nil, err
	}
	kubeconfig.CurrentContext = cmp.Or(cfg.Existing.Context, kubeconfig.CurrentContext)
	if _, ok := kubeconfig.Contexts[kubeconfig.CurrentContext]; !ok {
		problem := fmt.Sprintf("has no context %q", kubeconfig.CurrentContext)
		if kubeconfig.CurrentContext == "" {
			problem = "has no current context"
		}
		return nil, fmt.Errorf("%s %s; set existing.context to one of %q", source, problem, slices.Sorted(maps.Keys(kubeconfig.Contexts)))
	}
	if err := api.MinifyConfig(kubeconfig); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	restConfig, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	found := &Target{Kubeconfig: kubeconfig, REST: restConfig, answer: cfg.Interval("default", "wait-answer").Timeout}
	noting := rest.CopyConfig(restConfig)
	noting.Wrap(kube.OnResponse(func(response *http.Response) {
		found.throttled.Store(response.StatusCode == http.StatusTooManyRequests)
	}))
	if found.client, err = kubernetes.NewForConfig(noting); err != nil {
		return nil, fmt.Errorf("%s: %w", found, err)
	}
	return found, nil
}

func load(cfg *config.Config) (kubeconfig *api.Config, source string, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = cfg.Existing.Kubeconfig
	rules.MigrationRules, rules.WarnIfAllMissing = nil, false // migrating would write to the user's home
	source = "the kubeconfig " + strings.Join(rules.GetLoadingPrecedence(), ", ")
	if kubeconfig, err = rules.Load(); err != nil {
		return nil, "", fmt.Errorf("reading %s: %w", source, err)
	}
	if !api.IsConfigEmpty(kubeconfig) {
		return kubeconfig, source, nil
	}

	// A kubeconfig that was named and is missing must not lead to another cluster.
	if rules.ExplicitPath != "" || os.Getenv(clientcmd.RecommendedConfigPathEnvVar) != "" {
		return nil, "", fmt.Errorf("%s is missing or empty; correct existing.kubeconfig or KUBECONFIG", source)
	}
	host, port := os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")
	if cfg.Provider == config.ProviderAuto || host == "" || port == "" {
		return nil, "", errors.New("there is no kubeconfig; set existing.kubeconfig or KUBECONFIG")
	}
	return inCluster(net.JoinHostPort(host, port)), "the pod's service account", nil
}

func inCluster(address string) *api.Config {
	// The token is read again as the kubelet rotates it.
	return new(kube.Kubeconfig("in-cluster",
		api.Cluster{Server: "https://" + address, CertificateAuthority: serviceAccountDir + "/ca.crt"}, api.AuthInfo{TokenFile: serviceAccountDir + "/token"}))
}

// String gives the server and the context, and no credential.
func (t *Target) String() string {
	server := t.REST.Host
	if parsed, err := url.Parse(server); err == nil {
		server = parsed.Redacted()
	}
	return fmt.Sprintf("server %s, context %q", server, t.Kubeconfig.CurrentContext)
}
