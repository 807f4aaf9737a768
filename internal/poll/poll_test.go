package poll

import (
	"context"
	"errors"
	"go/build"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

var interval = Interval{Timeout: time.Minute, Poll: time.Second}

func TestALookThatOutlastsTheTimeIsFollowedByAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		looks := 0
		err := Until(t.Context(), interval, 0, func() (bool, error) {
			time.Sleep(2 * interval.Timeout)
			looks++
			return false, nil
		})
		NewWithT(t).Expect(err).To(MatchError(ErrTimeUp))
		NewWithT(t).Expect(looks).To(Equal(2))
	})
}

func TestACancelledWaitHasNotRunOut(t *testing.T) {
	cause := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	err := Until(ctx, interval, 0, func() (bool, error) { return false, nil })
	NewWithT(t).Expect(IgnoreTimeUp(err)).To(MatchError(cause))
}

func TestAWaitThatRunsOutSaysWhatItWaitedForAndLastSaw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		err := For(t.Context(), interval, "the pod", func(context.Context) (string, error) { return "Pending at " + time.Since(started).String(), nil })
		NewWithT(t).Expect(err).To(And(MatchError(ErrTimeUp), MatchError("waited 1m0s for the pod: Pending at 1m0s")))
	})
}

func TestALookThatHangsEndsTheWaitAndIsNoAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := true
		err := For(t.Context(), interval, "the pod", func(ctx context.Context) (string, error) {
			if first {
				first = false
				return "Pending", nil
			}
			<-ctx.Done()
			return Obstacle(ctx.Err())
		})
		NewWithT(t).Expect(IgnoreTimeUp(err)).To(MatchError("waiting for the pod (last seen: Pending): context deadline exceeded"))
	})
}

func TestProgramsOnNodesCanImportThePackage(t *testing.T) {
	g := NewWithT(t)
	pkg, err := build.ImportDir(".", 0)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(pkg.Imports).NotTo(ContainElement(ContainSubstring(".")), "the supervisor is built without e2e/config: take a poll.Interval")
}
