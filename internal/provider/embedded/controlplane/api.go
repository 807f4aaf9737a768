package controlplane

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	nodesPath    = "/api/v1/nodes/"
	requestsPath = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
)

// API calls the API server as an administrator.
type API struct {
	server string
	client *http.Client
}

// NewAPI makes a client that trusts the authority.
func NewAPI(server string, authority *Authority, user KeyPair) (*API, error) {
	pair, err := tls.X509KeyPair(user.Certificate, user.Key)
	roots := x509.NewCertPool()
	roots.AddCert(authority.certificate)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}, MaxIdleConnsPerHost: 8}
	return &API{server: server, client: &http.Client{Transport: transport, Timeout: time.Minute}}, err
}

// object has the fields that are read here, of any kind.
type object struct {
	Metadata struct{ Name, Namespace string }
	Spec     struct {
		Username string
		Taints   []struct{ Key string }
	}
	Status struct {
		Conditions []struct{ Type, Status, Message string }
		NodeInfo   struct{ MachineID string }
	}
	Items []object
}

var errNotFound = errors.New("not found")

func (a *API) call(ctx context.Context, method, path, body string) (result object, err error) {
	request, err := http.NewRequestWithContext(ctx, method, a.server+path, strings.NewReader(body))
	if err != nil {
		return result, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := a.client.Do(request)
	if err != nil {
		return result, err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
	case response.StatusCode == http.StatusNotFound:
		err = fmt.Errorf("%s: %w", path, errNotFound)
	case response.StatusCode >= http.StatusMultipleChoices:
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, content)
	case method == http.MethodGet && !strings.HasPrefix(path, "/readyz"):
		err = json.Unmarshal(content, &result)
	}
	return result, err
}

// Ready returns nil once the API server has its built-in objects.
func (a *API) Ready(ctx context.Context) error {
	_, err := a.call(ctx, http.MethodGet, "/readyz", "")
	return err
}

// AdmitsPods returns nil once the controllers have prepared the default namespace.
func (a *API) AdmitsPods(ctx context.Context) error {
	_, err := a.call(ctx, http.MethodGet, "/api/v1/namespaces/default/serviceaccounts/default", "")
	if err == nil {
		_, err = a.call(ctx, http.MethodGet, "/api/v1/namespaces/default/configmaps/kube-root-ca.crt", "")
	}
	return err
}

// NodeReady returns nil once the machine's Node is Ready, and has lost the
// taints that say otherwise.
func (a *API) NodeReady(ctx context.Context, name, machineID string) error {
	node, err := a.call(ctx, http.MethodGet, nodesPath+name, "")
	if err != nil {
		return err
	}
	if node.Status.NodeInfo.MachineID != machineID {
		return errors.New("its Node still describes another machine")
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == "Ready" && condition.Status != "True" {
			return errors.New(condition.Message)
		}
	}
	for _, taint := range node.Spec.Taints {
		if strings.HasPrefix(taint.Key, "node.kubernetes.io/") {
			return fmt.Errorf("it has the taint %s", taint.Key)
		}
	}
	return nil
}

const bindingFormat = `{"metadata": {"name": "aftermath:%[1]s"},
	"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "%[1]s"},
	"subjects": [{"apiGroup": "rbac.authorization.k8s.io", "kind": "Group", "name": "%[2]s"}]}`

// AllowBootstrap lets kubelets ask for and renew certificates, as kubeadm does.
func (a *API) AllowBootstrap(ctx context.Context) error {
	for role, group := range map[string]string{
		"system:node-bootstrapper": BootstrapperGroup,
		"system:certificates.k8s.io:certificatesigningrequests:nodeclient":     BootstrapperGroup,
		"system:certificates.k8s.io:certificatesigningrequests:selfnodeclient": NodeGroup,
	} {
		binding := fmt.Sprintf(bindingFormat, role, group)
		if _, err := a.call(ctx, http.MethodPost, "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding); err != nil {
			return err
		}
	}
	return nil
}

// NodeUser is the user name of a node's kubelet.
func NodeUser(node string) string { return "system:node:" + node }

// BootstrapUser is the name under which a node's kubelet asks for a certificate.
func BootstrapUser(node string) string { return "system:bootstrap:" + node }

// ForgetNode deletes the Node of a machine that is gone, its pods and its
// certificate requests.
func (a *API) ForgetNode(ctx context.Context, name string) error {
	failures := []error{a.delete(ctx, nodesPath+name)}
	pods, err := a.call(ctx, http.MethodGet, "/api/v1/pods?fieldSelector="+url.QueryEscape("spec.nodeName="+name), "")
	failures = append(failures, err)
	for _, pod := range pods.Items {
		failures = append(failures, a.delete(ctx, "/api/v1/namespaces/"+pod.Metadata.Namespace+"/pods/"+pod.Metadata.Name+"?gracePeriodSeconds=0"))
	}
	requests, err := a.call(ctx, http.MethodGet, requestsPath, "")
	for _, request := range requests.Items {
		if slices.Contains([]string{NodeUser(name), BootstrapUser(name)}, request.Spec.Username) {
			failures = append(failures, a.delete(ctx, requestsPath+"/"+request.Metadata.Name))
		}
	}
	return errors.Join(append(failures, err)...)
}

// DeleteNamespaces starts the deletion of the namespaces with a label.
func (a *API) DeleteNamespaces(ctx context.Context, label, value string) error {
	namespaces, err := a.call(ctx, http.MethodGet, "/api/v1/namespaces?fieldSelector=status.phase%3DActive&labelSelector="+url.QueryEscape(label+"="+value), "")
	for _, namespace := range namespaces.Items {
		err = errors.Join(err, a.delete(ctx, "/api/v1/namespaces/"+namespace.Metadata.Name))
	}
	return err
}

func (a *API) delete(ctx context.Context, path string) error {
	if _, err := a.call(ctx, http.MethodDelete, path, ""); !errors.Is(err, errNotFound) {
		return err
	}
	return nil
}
