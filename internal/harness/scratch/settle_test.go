package scratch

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/e2e/config"
	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

type quietTrial struct{}

func (quietTrial) Step(string, ...any)                  {}
func (quietTrial) Say(string, ...any)                   {}
func (quietTrial) Fault(string, ...any)                 {}
func (quietTrial) Interval(name string) config.Interval { return config.Default().Interval("", name) }

func TestARelapseStartsTheHoldAgain(t *testing.T) {
	for dirtyUntil, want := range map[time.Duration]OmegaMatcher{3 * time.Second: BeEmpty(), time.Hour: HaveLen(1)} {
		synctest.Test(t, func(t *testing.T) {
			started := time.Now()
			found, err := (&Machine{Trial: quietTrial{}}).Settle(t.Context(), 5*time.Second, func(context.Context) ([]residue.Item, error) {
				if age := time.Since(started); age >= time.Second && age < dirtyUntil {
					return []residue.Item{{Kind: residue.Process, Description: "etcd"}}, nil
				}
				return nil, nil
			})
			NewWithT(t).Expect(found, err).To(want)
			NewWithT(t).Expect(time.Since(started)).To(BeNumerically(">=", 8*time.Second))
		})
	}
}
