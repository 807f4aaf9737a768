package pod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/report"
)

func outcome(format string, args ...any) residue.Item {
	return residue.Item{Kind: residue.Outcome, Description: fmt.Sprintf(format, args...)}
}

// faults lists how a pod departs from the undisturbed one. Before is nil if it had not started.
func (r Reference) faults(now view, before *view) []residue.Item {
	if now.unready != "" {
		return []residue.Item{outcome("the pod is not Ready: %s", now.unready)}
	}
	items, _ := r.running().Differences(now.state())
	want, known := r.Printed, r.PrintsAlike
	if before != nil {
		want, known = before.printed, true
	}
	if now.checkFailure != "" {
		items = append(items, outcome("the check fails: %s", now.checkFailure))
	} else if known && now.printed != want {
		items = append(items, outcome("the check prints %.200q, and not %.200q", now.printed, want))
	}
	for _, port := range r.Answering {
		if why, silent := now.silent[port]; silent {
			items = append(items, outcome("the pod does not answer on %s: %s", port, why))
		}
	}
	return items
}

// losses lists what a pod has not kept. Nothing later can undo one.
func losses(now, before view) []residue.Item {
	items := now.lostSince(before.holdings)
	if was, is := before.pod.Status.PodIPs, now.pod.Status.PodIPs; len(is) > 0 && !slices.Equal(was, is) {
		items = append(items, outcome("the pod's address was %v, and is %v", was, is))
	}
	statuses := func(pod *corev1.Pod) []corev1.ContainerStatus {
		return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	}
	for _, is := range statuses(now.pod) {
		if slices.ContainsFunc(statuses(before.pod), func(was corev1.ContainerStatus) bool {
			return was.Name == is.Name && is.ContainerID != "" && was.ContainerID != is.ContainerID
		}) {
			items = append(items, outcome("container %s was started again", is.Name))
		}
	}
	if !readySince(now.pod).Equal(readySince(before.pod)) {
		items = append(items, outcome(lostReadiness))
	}
	return items
}

const lostReadiness = "the pod was not Ready for a time, which takes it out of its Services"

// readySince asks the condition that only kubelet writes. The control plane clears Ready too, for a node that is slow to return.
func readySince(pod *corev1.Pod) time.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.ContainersReady {
			return condition.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// awaitWorking proves the premise: that the pod, undisturbed, is Ready, passes its check and answers.
func (s *scenario) awaitWorking(ctx context.Context, ports []string) (v view, err error) {
	err = poll.For(ctx, s.Trial.Interval("wait-pod"), "the pod to start", s.obstacleToStarted)
	if err == nil {
		err = poll.For(ctx, s.Trial.Interval("wait-answer"), "the pod to work", func(ctx context.Context) (obstacle string, err error) {
			if v, err = s.view(ctx); v.checkFailure != "" {
				return "its check fails: " + v.checkFailure, err
			}
			for _, port := range ports {
				if why, silent := v.silent[port]; silent {
					return "it does not answer on " + port + ": " + why, err
				}
			}
			return v.unready, err
		})
	}
	if err != nil {
		return v, fmt.Errorf("%w%s", err, s.warnings(ctx))
	}
	return v, nil
}

// errPodFailed means that a pod has ended for good, as its restart policy asks.
var errPodFailed = errors.New("the fault ended a container, and the pod's restartPolicy is Never")

// judgeRunning waits for a pod to be as the undisturbed one, and to stay so.
// With keeps, it must also have all that it had before.
func (s *scenario) judgeRunning(ctx context.Context, ref Reference, before *view, keeps bool) (items []residue.Item, err error) {
	var unready, final bool
	look := func() (bool, error) {
		now, err := s.view(ctx)
		if err != nil {
			return false, err
		}
		failed := now.pod.Status.Phase == corev1.PodFailed || now.pod.Status.Phase == corev1.PodSucceeded
		if failed && !keeps && now.pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			return true, errPodFailed
		}
		if items, unready = nil, now.unready != ""; keeps {
			items = losses(now, *before)
		}
		// What is lost is missing too, and need not be said twice.
		if final = s.blames(items); final {
			now.things = before.things
		}
		items = append(items, ref.faults(now, before)...)
		final = final || failed
		return final, nil
	}
	s.note(report.Step, "waiting for the pod to be Ready")
	pause := s.Trial.Interval("wait-collection").Poll
	var deaths deathWatch
	err = poll.IgnoreTimeUp(poll.Settle(ctx, poll.Interval{Timeout: s.Trial.Interval("wait-pod").Timeout, Poll: pause}, 0, func() (bool, error) {
		earlier := s.seen.Snapshot
		_, err := look()
		if err == nil {
			deaths.down(earlier, s.seen.Snapshot)
		}
		return final || !unready, err
	}))
	if err == nil && !unready && !final {
		err = s.settle(ctx, true, deaths, &items, look)
	}
	if unready && len(items) > 0 {
		items[len(items)-1].Description += s.warnings(ctx)
	}
	return items, err
}

// judgeGone waits for the deleted pod to leave the API, and then its node.
func (s *scenario) judgeGone(ctx context.Context, watch bool) (items []residue.Item, err error) {
	look := func() (bool, error) {
		held, err := s.holdings(ctx)
		items = held.items()
		return false, err
	}
	err = poll.For(ctx, s.Trial.Interval("wait-pod-gone"), "the pod to go", s.pod.ObstacleToGone)
	stuck, isStuck := errors.AsType[*poll.TimeUp](err)
	switch finalizers := s.pod.Object.Finalizers; {
	case isStuck && len(finalizers) > 0:
		return nil, fmt.Errorf("the pod has the finalizers %q, so kubelet is not to blame for its staying", finalizers)
	case isStuck:
		_, err = look()
		terminating := residue.Item{Kind: residue.Object, Description: workload.Name(s.pod.Object) + " is still Terminating: " + stuck.LastSeen + s.warnings(ctx)}
		return append([]residue.Item{terminating}, items...), err
	case err != nil:
		return nil, err
	}
	s.note(report.Step, "the pod has left the API")
	err = s.settle(ctx, watch, deathWatch{}, &items, look)
	return items, err
}

// settle looks until nothing is to blame, and with watch until that has lasted. What
// only kubelet's garbage collection clears has its time.
func (s *scenario) settle(ctx context.Context, watch bool, deaths deathWatch, items *[]residue.Item, look func() (final bool, err error)) error {
	errFinal := errors.New("final")
	quiet := s.Trial.Interval("watch-quiet").Timeout
	if !watch {
		quiet = 0
	}
	var onProbation bool
	clean := func() (bool, error) {
		earlier := s.seen.Snapshot
		final, err := look()
		// A pod runs on, and is Ready in the API, while its daemon dies at each start.
		if watch && err == nil && !final {
			if down := deaths.down(earlier, s.seen.Snapshot); down != "" {
				*items = append(*items, outcome("the %s does not stay up", down))
				final = onProbation
			}
		}
		if final && err == nil {
			err = errFinal
		}
		return !s.blames(*items), err
	}
	err := poll.Settle(ctx, s.Trial.Interval("wait-collection"), quiet, clean)
	if onProbation = deaths.sawDeath; onProbation && err == nil {
		err = poll.Settle(ctx, s.Trial.Interval("wait-collection"), probation*quiet, clean)
	}
	if errors.Is(err, errFinal) {
		return nil
	}
	return poll.IgnoreTimeUp(err)
}

// blames is false for a known fault too, since waiting for that to go is of no use.
func (s *scenario) blames(items []residue.Item) bool {
	return slices.ContainsFunc(residue.Untolerated(items, s.Tolerated()), func(item residue.Item) bool {
		return !slices.ContainsFunc(s.knownFaults, func(fault config.Deviation) bool { return excuses(fault, s.point, item) })
	})
}
