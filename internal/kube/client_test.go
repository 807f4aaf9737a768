package kube

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestOnlyARefusalEndsAWait(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Obstacle(nil)).To(BeEmpty())
	g.Expect(Obstacle(errors.New("no route"))).To(Equal("no route"))
	g.Expect(Obstacle(apierrors.NewUnauthorized("expired"))).Error().To(MatchError(apierrors.IsUnauthorized, "IsUnauthorized"))
}
