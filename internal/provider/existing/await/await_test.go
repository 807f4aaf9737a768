package await

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

var interval = config.Interval{Timeout: time.Minute, Poll: 7 * time.Second}

func TestATimeoutNamesTheLastObstacle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := Until(t.Context(), interval, "the pod", func(context.Context) (string, error) { return Pending(errors.New("no route")) })
		NewWithT(t).Expect(err).To(MatchError("waited 1m0s for the pod: no route"))
	})
}

func TestARefusalEndsTheWaitAtOnce(t *testing.T) {
	looks := 0
	err := Until(t.Context(), interval, "the pod", func(context.Context) (string, error) {
		looks++
		return Pending(apierrors.NewUnauthorized("expired"))
	})
	g := NewWithT(t)
	g.Expect(err).To(MatchError(apierrors.IsUnauthorized, "IsUnauthorized"))
	g.Expect(looks).To(Equal(1))
}
