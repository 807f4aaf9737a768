package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

const (
	// Fault is what every point of a gate has.
	Fault = "SIGKILL"
	// Leases is the Resource of a Lease.
	Leases = "leases.coordination.k8s.io"
)

// Write is a request that the API server has carried out.
type Write struct {
	// Verb is create, update or delete. A patch is one of the first two.
	Verb string
	// Resource is like "pods" or "deployments.apps/status".
	Resource        string
	Namespace, Name string
	// Pod is the UID of the pod whose token the User showed, if any.
	User, Pod string
	Answered  time.Time
}

func (w Write) String() string { return strings.TrimSpace(w.action() + " " + w.object()) }

func (w Write) action() string { return w.Verb + " " + w.Resource }

func (w Write) object() string { return path.Join(w.Namespace, w.Name) }

func (w Write) isStep() bool { return w.Resource != Leases }

func resourceName(group, resource, subresource string) string {
	return path.Join(schema.GroupResource{Group: group, Resource: resource}.String(), subresource)
}

// isStored is false for Events, and for the questions that are asked by creating something.
func isStored(resource string) bool {
	return !slices.Contains([]string{"events", "events.events.k8s.io", "serviceaccounts/token"}, resource) &&
		!strings.HasSuffix(resource, "reviews.authentication.k8s.io") && !strings.HasSuffix(resource, "reviews.authorization.k8s.io")
}

func podOf(user authenticationv1.UserInfo) string {
	return strings.Join(user.Extra["authentication.kubernetes.io/pod-uid"], "")
}

// Client is the one to crash.
type Client struct {
	Users []string
	// Pods, if set, holds UIDs that tell it from other pods of the same users.
	Pods []string
	// Namespace, if set, leaves out what it writes elsewhere.
	Namespace string
}

// Made reports whether a write is the client's.
func (c Client) Made(w Write) bool {
	return slices.Contains(c.Users, w.User) && (w.Pod == "" || len(c.Pods) == 0 || slices.Contains(c.Pods, w.Pod)) &&
		(c.Namespace == "" || c.Namespace == w.Namespace)
}

// Steps picks the client's steps.
func (c Client) Steps(writes []Write) []Write {
	return slices.DeleteFunc(slices.Clone(writes), func(w Write) bool { return !c.Made(w) || !w.isStep() })
}

// Point is the moment after a write, named so that it is the same in the next run.
type Point struct {
	sweep.Point
	// write is the first run's, and ordinal counts those that are named alike, from 1.
	write   Write
	ordinal int
	names   *sweep.Names
}

func (p Point) isLike(w Write) bool {
	return w.action() == p.write.action() && p.names.Mask(w.object()) == p.names.Mask(p.write.object())
}

// Points lists the steps of a stage that every run made, in the order of the first.
func Points(stage string, order int, runs ...[]Write) []Point {
	objects := map[string][][]string{}
	for i, run := range runs {
		for _, w := range run {
			if objects[w.action()] == nil {
				objects[w.action()] = make([][]string, len(runs))
			}
			objects[w.action()][i] = append(objects[w.action()][i], w.object())
		}
	}
	names := map[string]*sweep.Names{}
	for action, ofRuns := range objects {
		names[action] = sweep.LearnNames(ofRuns...)
	}

	var points []Point
	for i, w := range runs[0] {
		p := Point{write: w, names: names[w.action()]}
		p.ordinal = p.countIn(runs[0][:i+1])
		if slices.ContainsFunc(runs, func(run []Write) bool { return p.countIn(run) < p.ordinal }) {
			continue
		}
		alike := strings.TrimSpace(w.action() + " " + p.names.Mask(w.object()))
		p.Point = sweep.Point{
			Point:  report.Point{Stage: stage, Order: order, Fault: Fault, Step: alike},
			Traits: []string{stage + w.action(), stage + alike, stage},
		}
		if p.ordinal > 1 {
			p.Step += fmt.Sprintf(" #%d", p.ordinal)
		}
		points = append(points, p)
	}
	return points
}

func (p Point) countIn(writes []Write) (count int) {
	for _, w := range writes {
		if p.isLike(w) {
			count++
		}
	}
	return count
}
