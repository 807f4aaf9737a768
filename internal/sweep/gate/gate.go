package gate

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"

	"github.com/aftermath-e2e/aftermath/internal/kube/trialcluster"
	"github.com/aftermath-e2e/aftermath/internal/poll"
)

const (
	// Name is that of the gate's ValidatingWebhookConfiguration, which exists only during a Crash.
	Name      = "gate.aftermath-e2e.github.io"
	ticketKey = "ticket"
	// longestHold is all that an API server allows, in seconds.
	longestHold = 30
)

// Gate is an admission webhook of the suite's own. It serves one Crash at a time.
type Gate struct {
	log       *Log
	url       string
	authority []byte
	server    *http.Server
	// probes holds the names of the dry runs that it has been asked about.
	probes sync.Map
}

// OpenIn follows the log of a trial's cluster and serves beside its API server, until lifetime ends.
func OpenIn(lifetime context.Context, trial trialcluster.Cluster, api kubernetes.Interface) (*Log, *Gate, error) {
	events, err := trial.AuditLog(lifetime)
	if err != nil {
		return nil, nil, err
	}
	context.AfterFunc(lifetime, func() { _ = events.Close() })
	auditLog := Follow(api, events)
	listener, address, err := trial.Listen(lifetime)
	if err != nil {
		return nil, nil, err
	}
	g, err := Open(auditLog, listener, address)
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	context.AfterFunc(lifetime, g.Close)
	return auditLog, g, nil
}

// Open serves on a listener that the API server reaches at address, which is IP:PORT.
func Open(auditLog *Log, listener net.Listener, address string) (*Gate, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, err
	}
	g := &Gate{log: auditLog, url: "https://" + address, authority: chain}
	g.server = &http.Server{
		Handler: http.HandlerFunc(g.review), TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() { _ = g.server.ServeTLS(listener, "", "") }() // A gate that does not serve fails its probe.
	return g, nil
}

// Close also closes the listener.
func (g *Gate) Close() { _ = g.server.Close() }

func (g *Gate) review(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "this is no AdmissionReview", http.StatusBadRequest)
		return
	}
	request := review.Request
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true}
	if ptr.Deref(request.DryRun, false) {
		g.probes.Store(request.Name, true)
	} else if t := g.log.currentTrap(); t != nil {
		var ticket string
		ticket, response.Allowed = t.admit(r.Context(), Write{
			Resource:  resourceName(request.Resource.Group, request.Resource.Resource, request.SubResource),
			Namespace: request.Namespace, User: request.UserInfo.Username, Pod: podOf(request.UserInfo),
		})
		if ticket != "" {
			response.AuditAnnotations = map[string]string{ticketKey: ticket}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // Its client may be dead.
}

// Landing says that a crash took place.
type Landing struct {
	// Late are steps that could not be held, as those to webhook configurations cannot.
	Late []Write
}

// Crash runs work, and calls kill beside it once the client has made the point's
// write. Kill must return only when the client is dead. The landing is nil if
// work ended and that write had not come.
func (g *Gate) Crash(ctx context.Context, client Client, point Point, kill func() error, work func() error) (landing *Landing, err error) {
	configurations := g.log.api.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	probe := "aftermath-probe-" + strings.ToLower(rand.Text())
	if _, err := configurations.Create(ctx, g.configuration(client, probe), metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("registering the gate: %w", err)
	}
	defer func() {
		err = errors.Join(err, configurations.Delete(context.WithoutCancel(ctx), Name, metav1.DeleteOptions{}))
	}()
	if err := g.awaitProbe(ctx, probe); err != nil {
		return nil, err
	}

	t := newTrap(client, point)
	g.log.setTrap(t)
	defer g.log.setTrap(nil)
	var killErr error
	worked := make(chan struct{})
	go func() {
		defer close(t.over)
		select {
		case <-t.reached:
		case <-worked:
		}
		if isClosed(t.reached) {
			landing, killErr = &Landing{}, kill()
		}
	}()
	if err = work(); err == nil {
		_, err = g.log.CatchUp(ctx)
	}
	close(worked)
	<-t.over
	if landing != nil {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		landing.Late = t.late
	}
	return landing, errors.Join(killErr, err)
}

func (g *Gate) configuration(client Client, probe string) *registrationv1.ValidatingWebhookConfiguration {
	users, _ := json.Marshal(client.Users) // A list of strings in JSON is one in CEL.
	return &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: Name},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:         Name,
			ClientConfig: registrationv1.WebhookClientConfig{URL: &g.url, CABundle: g.authority},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update, registrationv1.Delete},
				Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*/*"}},
			}},
			MatchConditions: []registrationv1.MatchCondition{{
				Name:       "client",
				Expression: fmt.Sprintf("request.userInfo.username in %s || has(request.name) && request.name == %q", users, probe),
			}},
			FailurePolicy: new(registrationv1.Fail), SideEffects: new(registrationv1.SideEffectClassNone),
			TimeoutSeconds: new(int32(longestHold)), AdmissionReviewVersions: []string{"v1"},
		}},
	}
}

// awaitProbe returns once the API server asks the gate, and the log has all that came before.
func (g *Gate) awaitProbe(ctx context.Context, name string) error {
	err := poll.For(ctx, catchingUp, "the API server to ask the gate", func(ctx context.Context) (string, error) {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
		_, err := g.log.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if _, asked := g.probes.LoadAndDelete(name); asked {
			return "", nil
		}
		return fmt.Sprintf("a dry run went past it, with the error %v", err), nil
	})
	if err == nil {
		_, err = g.log.CatchUp(ctx)
	}
	return err
}
