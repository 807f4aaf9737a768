package adoption

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

func ref(kind, name string) Ref { return Ref{kind, name, types.UID(kind + "/" + name)} }

var kcp = ref(controlPlaneKind, "cp")

// handMade is a made-up Cluster "c" as step 1 leaves it.
func handMade(replicas int) State {
	state := State{Cluster: ref(clusterKind, "c")}
	addSecret := func(name string, controller Ref) {
		state.Secrets = append(state.Secrets, Secret{Object{Ref: ref(secretKind, name), Controller: controller}, "digest of " + name})
	}
	for _, name := range []string{"c-ca", "c-etcd", "c-proxy", "c-sa"} {
		addSecret(name, ref(configKind, "m0"))
	}
	addSecret("c-kubeconfig", Ref{})
	for i := range replicas {
		name := fmt.Sprintf("m%d", i)
		state.Machines = append(state.Machines, Machine{Object: Object{Ref: ref(machineKind, name)}, Bootstrapped: true})
		state.Configs = append(state.Configs, Config{Object{Ref: ref(configKind, name)}, name})
		addSecret(name, ref(configKind, name))
	}
	return state
}

func soundAdoption(replicas int) Evidence {
	after := handMade(replicas)
	after.Available.True = true
	after.ControlPlane = ControlPlane{Ref: kcp, Noticed: true, Current: true, ReadyReplicas: replicas, UpToDateReplicas: replicas}
	for i := range after.Machines {
		after.Machines[i].Controller, after.Machines[i].UpToDate.True = kcp, true
	}
	for i := range 5 {
		after.Secrets[i].Controller = kcp
	}
	return Evidence{Replicas: replicas, Before: handMade(replicas), After: after}
}

type fault struct {
	name   string
	damage func(e *Evidence)
	want   string
	// final faults end the wait at once.
	final bool
}

var machineFaults = []fault{
	{"no owner", func(e *Evidence) { e.After.Machines[0].Controller = Ref{} }, "Machine m0 is controlled by nothing", false},
	{"no KCP and no owner", func(e *Evidence) { e.After.ControlPlane.Ref, e.After.Machines[0].Controller = Ref{}, Ref{} }, "m0 is controlled by nothing", false},
	{"a KCP of the same name", func(e *Evidence) { e.After.Machines[0].Controller.UID = "other" }, "Machine m0 is controlled by", false},
	{"out of date", func(e *Evidence) { e.After.Machines[0].UpToDate = Condition{Detail: "why"} }, "m0 is not up to date: why", false},
	{"stale status", func(e *Evidence) { e.After.ControlPlane.Current = false }, "should have", false},
	{"not ready", func(e *Evidence) { e.After.ControlPlane.ReadyReplicas-- }, "should have", false},
	{"never scaled", func(e *Evidence) { e.Replicas += 2 }, "should have", false},
	{"unavailable", func(e *Evidence) { e.After.Available = Condition{Detail: "why"} }, "Cluster c is not Available: why", false},
	{"replaced under its name", func(e *Evidence) { e.After.Machines[0].UID = "new" }, "Machine m0 was deleted", true},
	{"being deleted", func(e *Evidence) { e.After.Machines[0].Deleted = true }, "Machine m0 was deleted", true},
	{"an extra one came and went", func(e *Evidence) { e.Seen = append(e.Seen, Object{Ref: ref(machineKind, "extra")}) }, "Machine extra was created", true},
}

var secretFaults = []fault{
	{"PKI not taken", func(e *Evidence) { e.After.Secrets[1].Controller = ref(configKind, "m0") }, "c-etcd is controlled by KubeadmConfig m0", false},
	{"one too many", func(e *Evidence) {
		e.After.Secrets = append(e.After.Secrets, Secret{Object: Object{Ref: ref(secretKind, "extra")}})
	}, "Secret extra is not one of", false},
	{"new key", func(e *Evidence) { e.After.Secrets[0].Digest = "new" }, "c-ca has other data", true},
	{"made again", func(e *Evidence) { e.After.Secrets[3].UID = "new" }, "c-sa was replaced", true},
	{"kubeconfig deleted", func(e *Evidence) { e.After.Secrets = slices.Delete(e.After.Secrets, 4, 5) }, "c-kubeconfig was deleted", true},
	{"bootstrap data taken and given back", func(e *Evidence) {
		e.Seen = append(e.Seen, Object{Ref: ref(secretKind, "m0"), Controller: kcp})
	}, "bootstrap Secret m0 passed from its KubeadmConfig to KubeadmControlPlane cp", true},
}

func TestASoundAdoptionHasNoFindings(t *testing.T) {
	g := NewWithT(t)
	for _, replicas := range []int{1, 3} {
		e := soundAdoption(replicas)
		g.Expect(e.Before.unready(replicas)).To(BeEmpty())
		g.Expect(slices.Concat(e.MachinesKept(), e.SecretsOwned())).To(BeEmpty())
		g.Expect(slices.Concat(e.unsettled(), e.unadopted())).To(BeEmpty())
	}
}

func TestEachFaultIsFoundByItsOwnRule(t *testing.T) {
	check := func(f fault, own, other func(Evidence) findings) {
		t.Run(f.name, func(t *testing.T) {
			g := NewWithT(t)
			e := soundAdoption(3)
			f.damage(&e)
			g.Expect(descriptions(own(e).items)).To(ContainElement(ContainSubstring(f.want)))
			g.Expect(len(e.unsettled()) == 0).To(Equal(f.final), "whether the wait ends")
			if e.After.ControlPlane.UID != "" {
				g.Expect(other(e).items).To(BeEmpty())
			}
		})
	}
	for _, f := range machineFaults {
		check(f, Evidence.machines, Evidence.secrets)
	}
	for _, f := range secretFaults {
		check(f, Evidence.secrets, Evidence.machines)
	}
}

// Evidence passes between processes as JSON.
func TestFaultsNeverCancelOutOrGetLostInJSON(t *testing.T) {
	NewWithT(t).Expect(flag.Set("rapid.seed", "1")).To(Succeed())
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		e := soundAdoption(rapid.SampledFrom([]int{1, 3, 5}).Draw(t, "replicas"))
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(machineFaults)-1), 1, 4).Draw(t, "machine faults") {
			machineFaults[i].damage(&e)
		}
		rapid.SampledFrom(secretFaults).Draw(t, "secret fault").damage(&e)

		encoded, err := json.Marshal(Lifecycle{Evidence: e})
		g.Expect(err).NotTo(HaveOccurred())
		var decoded Lifecycle
		g.Expect(json.Unmarshal(encoded, &decoded)).To(Succeed())
		g.Expect(decoded.MachinesKept()).To(And(Not(BeEmpty()), Equal(e.MachinesKept())))
		g.Expect(decoded.SecretsOwned()).To(And(Not(BeEmpty()), Equal(e.SecretsOwned())))
	})
}

func TestScalingMayAddMachinesButNotReplaceOne(t *testing.T) {
	g := NewWithT(t)
	e := soundAdoption(3)
	e.Before = handMade(1)
	g.Expect(e.MachinesKept()).To(BeEmpty())

	e.After.Machines[0].Ref = ref(machineKind, "successor")
	g.Expect(descriptions(e.MachinesKept())).To(ContainElement("Machine m0 was deleted"))
}

func TestARefusalMustLastTheWholeWatch(t *testing.T) {
	g := NewWithT(t)
	e := Evidence{Replicas: 1, Before: handMade(1), After: handMade(1)}
	e.After.Machines[0].Controller = ref("ConfigMap", "other")
	g.Expect(e.NotTaken()).To(BeEmpty())
	g.Expect(e.unadopted()).To(HaveLen(1))

	e.Seen = []Object{{Ref: ref(machineKind, "m0"), Controller: kcp}}
	g.Expect(descriptions(e.NotTaken())).To(ConsistOf("Machine m0 was taken by KubeadmControlPlane cp"))

	e.Seen = []Object{{Ref: ref(machineKind, "rival"), Controller: kcp}}
	g.Expect(descriptions(e.NotTaken())).To(ConsistOf(HavePrefix("Machine rival was created")))
}

func TestOnlyAWarningOnTheKCPAboutTheMachinesVersionExplains(t *testing.T) {
	g := NewWithT(t)
	unexplained := func(uid types.UID, kind, message string) bool {
		event := corev1.Event{InvolvedObject: corev1.ObjectReference{UID: uid}, Type: kind, Message: message}
		return len(soundAdoption(1).unexplained([]corev1.Event{event})) > 0
	}
	g.Expect(unexplained(kcp.UID, corev1.EventTypeWarning, "m0 has the wrong Version")).To(BeFalse())
	g.Expect(unexplained("other", corev1.EventTypeWarning, "m0 has the wrong version")).To(BeTrue())
	g.Expect(unexplained(kcp.UID, corev1.EventTypeNormal, "m0 has the wrong version")).To(BeTrue())
	g.Expect(unexplained(kcp.UID, corev1.EventTypeWarning, "m0 is unhealthy")).To(BeTrue())
	g.Expect(unexplained(kcp.UID, corev1.EventTypeWarning, "m1 has the wrong version")).To(BeTrue())
}

func TestThePremiseNeedsFreeMachinesAndEverySecret(t *testing.T) {
	state := handMade(1)
	state.Secrets = state.Secrets[1:]
	state.Machines[0].Controller, state.Machines[0].Bootstrapped = kcp, false
	NewWithT(t).Expect(state.unready(3)).To(ConsistOf(
		ContainSubstring("1 control-plane Machines, not 3"), ContainSubstring("already controlled"),
		ContainSubstring("no bootstrap data"), ContainSubstring(`"c-ca" is missing`)))
}

// A deviation for one finding must not hide another.
func TestEveryFaultIsListedBesideEveryOther(t *testing.T) {
	g := NewWithT(t)
	e := soundAdoption(3)
	e.After.Machines[0].Controller, e.After.Machines[0].UpToDate = Ref{}, Condition{Detail: "why"}
	e.After.Machines = append(e.After.Machines, Machine{Object: Object{Ref: ref(machineKind, "extra")}, UpToDate: Condition{True: true}})
	e.After.Available = Condition{Detail: "why"}
	g.Expect(descriptions(e.MachinesKept())).To(ConsistOf(
		HavePrefix("Machine extra was created"), HavePrefix("Machine extra is controlled by nothing"),
		HavePrefix("Machine m0 is controlled by nothing"), HavePrefix("Machine m0 is not up to date"),
		ContainSubstring("should have 3 Machines, has 4"), HavePrefix("Cluster c is not Available")))

	e.After.Secrets[0].UID, e.After.Secrets[0].Digest = "new", "new"
	g.Expect(descriptions(e.SecretsOwned())).To(ConsistOf(HavePrefix("Secret c-ca was replaced"), HavePrefix("Secret c-ca has other data")))
}
