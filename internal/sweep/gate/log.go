// Package gate crashes a client of the API just after one of its writes, whatever
// it is written in. The audit log says when that write is done, and an admission
// webhook holds the next one until the client is dead.
package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/aftermath-e2e/aftermath/internal/poll"
)

var catchingUp = poll.Interval{Timeout: time.Minute, Poll: 10 * time.Millisecond}

// Log follows an API server's audit log.
type Log struct {
	api kubernetes.Interface

	mutex    sync.Mutex
	writes   []Write
	lastStep time.Time
	marks    map[string]bool
	trap     *trap
	err      error
}

// Follow reads audit events, of the level Metadata, until they end.
func Follow(api kubernetes.Interface, events io.Reader) *Log {
	l := &Log{api: api, marks: map[string]bool{}}
	go func() {
		for decoder := json.NewDecoder(events); ; {
			var event auditv1.Event
			err := decoder.Decode(&event)
			l.mutex.Lock()
			if l.err = err; err == nil {
				l.note(event)
			}
			l.mutex.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return l
}

func (l *Log) note(event auditv1.Event) {
	if event.ObjectRef == nil {
		return
	}
	if _, awaited := l.marks[event.ObjectRef.Name]; awaited {
		l.marks[event.ObjectRef.Name] = true
	}
	write, stored := writeOf(event)
	if stored {
		l.writes = append(l.writes, write)
	}
	if stored && write.isStep() {
		l.lastStep = time.Now()
	}
	if l.trap != nil {
		l.trap.hear(write, stored, event.Annotations[Name+"/"+ticketKey])
	}
}

func writeOf(event auditv1.Event) (write Write, stored bool) {
	// Admission sees only the user who is impersonated.
	object, user := event.ObjectRef, ptr.Deref(event.ImpersonatedUser, event.User)
	write = Write{
		Verb: "update", Resource: resourceName(object.APIGroup, object.Resource, object.Subresource),
		Namespace: object.Namespace, Name: object.Name,
		User: user.Username, Pod: podOf(user), Answered: event.StageTimestamp.Time,
	}
	if object.Resource == "namespaces" {
		write.Namespace = ""
	}
	if event.ResponseStatus == nil {
		return write, false
	}
	switch code := event.ResponseStatus.Code; {
	case strings.HasPrefix(event.Verb, "delete"):
		write.Verb = "delete"
	case code == http.StatusCreated:
		write.Verb = "create"
	}
	uri, err := url.ParseRequestURI(event.RequestURI)
	return write, event.ResponseStatus.Code/100 == 2 && err == nil && !uri.Query().Has("dryRun") && isStored(write.Resource)
}

// CatchUp waits until the log has all that was answered before now. It returns
// how many writes that is.
func (l *Log) CatchUp(ctx context.Context) (position int, err error) {
	mark := "aftermath-mark-" + strings.ToLower(rand.Text())
	l.mutex.Lock()
	l.marks[mark] = false
	l.mutex.Unlock()
	// No webhook is asked about this resource, so a dead one cannot be in the way.
	err = l.api.AdmissionregistrationV1().ValidatingWebhookConfigurations().Delete(ctx, mark, metav1.DeleteOptions{})
	if !apierrors.IsNotFound(err) {
		return 0, fmt.Errorf("putting a mark in the audit log: %w", err)
	}
	err = poll.For(ctx, catchingUp, "the audit log", func(context.Context) (string, error) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if !l.marks[mark] {
			return "it is behind the API", l.err
		}
		delete(l.marks, mark)
		position = len(l.writes)
		return "", nil
	})
	if err != nil {
		// A caller must not take this for the end of the time that it gave the subject.
		return 0, errors.New(err.Error())
	}
	return position, nil
}

// Since lists the writes from a position on.
func (l *Log) Since(ctx context.Context, position int) ([]Write, error) {
	end, err := l.CatchUp(ctx)
	if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.writes[position:end]), nil
}

// AwaitQuiet waits until nobody has made a step for the length of time, counted
// from since at the earliest. Some controllers never rest, so it gives up after three such lengths.
func (l *Log) AwaitQuiet(ctx context.Context, since time.Time, length time.Duration) error {
	for limit := time.Now().Add(3 * length); ; {
		if _, err := l.CatchUp(ctx); err != nil {
			return err
		}
		l.mutex.Lock()
		left := min(length-min(time.Since(since), time.Since(l.lastStep)), time.Until(limit))
		l.mutex.Unlock()
		if left <= 0 {
			return nil
		}
		if err := poll.Sleep(ctx, left); err != nil {
			return err
		}
	}
}

// WhenQuiet looks after a quiet time. If a step comes meanwhile, the look may show
// it without the answer to it, so it waits and looks once more.
func (l *Log) WhenQuiet(ctx context.Context, since time.Time, length time.Duration, look func() error) error {
	for again := length > 0; ; again = false {
		if err := l.AwaitQuiet(ctx, since, length); err != nil {
			return err
		}
		began := time.Now()
		if err := look(); err != nil || !again {
			return err
		}
		_, err := l.CatchUp(ctx)
		l.mutex.Lock()
		undisturbed := l.lastStep.Before(began)
		l.mutex.Unlock()
		if err != nil || undisturbed {
			return err
		}
	}
}

func (l *Log) setTrap(t *trap) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.trap = t
}

func (l *Log) currentTrap() *trap {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.trap
}
