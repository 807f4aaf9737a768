// Package kube holds what families and providers share for talking to an API server.
package kube

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	capi "sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// Scheme knows the kinds of Kubernetes and of Cluster API.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	capi.TryAddDefaultSchemes(scheme)
	return scheme
}

// NewClient makes a client for those kinds that is neither throttled nor warned.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	return client.NewWithWatch(config, client.Options{Scheme: Scheme()})
}

// NewClientset makes a client that gives up on a request, and on its retries,
// after answer. It is not for watches.
func NewClientset(config *rest.Config, answer time.Duration) (*kubernetes.Clientset, error) {
	return kubernetes.NewForConfig(Impatient(config, answer))
}

// Impatient is the config of such a client.
func Impatient(config *rest.Config, answer time.Duration) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.Timeout, config.WarningHandler = 50, 100, answer, rest.NoWarnings{}
	return config
}

// Kubeconfig has one context, of the given name.
func Kubeconfig(name string, cluster clientcmdapi.Cluster, user clientcmdapi.AuthInfo) clientcmdapi.Config {
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: &cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: &user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}

// Obstacle makes an obstacle of a failed request, unless asking again cannot help.
func Obstacle(err error) (string, error) {
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return "", err
	}
	return poll.Obstacle(err)
}
