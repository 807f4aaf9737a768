package history

import (
	"encoding/json"
	"flag"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

func property(t *testing.T, holds func(*rapid.T, Gomega)) {
	NewWithT(t).Expect(flag.Set("rapid.seed", "1")).To(Succeed())
	rapid.Check(t, func(t *rapid.T) { holds(t, NewWithT(t)) })
}

// shuffled plays the steps in any order, as the separate watches may deliver them.
func shuffled(t *rapid.T, steps []func()) {
	for _, step := range rapid.Permutation(steps).Draw(t, "order") {
		step()
	}
}

func blamed(items []residue.Item) []string {
	var uids []string
	for _, item := range items {
		uids = append(uids, item.ID)
	}
	return uids
}

func TestExactlyThePodsThatStayedOrStartedAreBlamed(t *testing.T) {
	property(t, func(t *rapid.T, g Gomega) {
		w := newWorld()
		steps := []func(){w.removeOldNode, func() { w.register(newInstance) }, w.restoreWorkloads}
		var guilty []string
		for _, role := range oldRoles {
			pod := w.old[role]
			starts, stays := rapid.IntRange(0, 5).Draw(t, "starts") == 5, rapid.IntRange(0, 5).Draw(t, "stays") == 5
			for _, fault := range []bool{starts, stays} {
				if fault {
					guilty = append(guilty, string(pod.UID))
				}
			}
			steps = append(steps, func() {
				if starts {
					w.start(pod)
				}
				// A status that no longer names the container must not erase it.
				pod.Status.ContainerStatuses = nil
				w.fail(pod)
				if !stays {
					w.remove(pod)
				}
			})
		}
		shuffled(t, steps)
		g.Expect(blamed(Rotated(w.evidence()))).To(ConsistOf(guilty))
		g.Expect(BystandersUntouched(w.evidence())).To(BeEmpty())
	})
}

func TestNoUnfinishedRotationPasses(t *testing.T) {
	property(t, func(t *rapid.T, g Gomega) {
		w := newWorld()
		steps := []func(){w.removeOldNode, func() { w.register(newInstance) }}
		for _, role := range oldRoles {
			steps = append(steps, func() { w.remove(w.old[role]) })
		}
		for _, role := range workloads {
			steps = append(steps, func() { w.run(role, nodeName) })
		}
		for _, step := range rapid.Permutation(steps).Draw(t, "order") {
			g.Expect(Rotated(w.evidence())).NotTo(BeEmpty())
			step()
		}
		g.Expect(Rotated(w.evidence())).To(BeEmpty())
	})
}

func TestHarmIsNeverForgotten(t *testing.T) {
	property(t, func(t *rapid.T, g Gomega) {
		w := newWorld()
		victim, rule := w.old[Bare], Kept
		if rapid.Bool().Draw(t, "on another node") {
			victim, rule = w.bystander, BystandersUntouched
		}
		harms := []func(){func() { w.remove(victim) }, func() { w.terminate(victim) }, func() { w.fail(victim) }, func() { w.disrupt(victim, "Why") }}
		rapid.SampledFrom(harms).Draw(t, "harm")()
		shuffled(t, []func(){
			func() { w.start(victim) },
			func() { w.run(Role(victim.Name), victim.Spec.NodeName) },
			func() { w.start(w.old[Deployment]) },
		})

		// Specs that share a scenario judge it from a file.
		encoded, err := json.Marshal(w.evidence())
		g.Expect(err).NotTo(HaveOccurred())
		var decoded Evidence
		g.Expect(json.Unmarshal(encoded, &decoded)).To(Succeed())
		g.Expect(blamed(rule(decoded))).To(ConsistOf(string(victim.UID)))
	})
}
