package filelock

import (
	"context"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestALockIsInUseUntilItsLastHolderLetsGo(t *testing.T) {
	g := NewWithT(t)
	path := filepath.Join(t.TempDir(), "lock")
	g.Expect(Unused(path)).To(BeTrue())
	g.Expect(path).NotTo(BeAnExistingFile())

	first, err := Share(t.Context(), path)
	g.Expect(err).NotTo(HaveOccurred())
	second, err := Share(t.Context(), path)
	g.Expect(err).NotTo(HaveOccurred())
	first()
	g.Expect(Unused(path)).To(BeFalse())
	second()
	g.Expect(Unused(path)).To(BeTrue())
}

func TestTakeWaitsForTheHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		unlock, err := Take(t.Context(), path)
		g.Expect(err).NotTo(HaveOccurred())
		defer unlock()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		g.Expect(Take(ctx, path)).Error().To(MatchError(context.DeadlineExceeded))
	})
}
