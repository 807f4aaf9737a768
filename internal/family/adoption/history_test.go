package adoption

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/internal/poll"
)

// oneMachine is an API server whose watch on Machines delivers only what the test sends.
type oneMachine struct {
	client.WithWatch
	machine clusterv1.Machine
	events  *watch.RaceFreeFakeWatcher
}

func (a *oneMachine) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	list.SetResourceVersion(a.machine.ResourceVersion)
	if machines, ok := list.(*clusterv1.MachineList); ok {
		machines.Items = []clusterv1.Machine{a.machine}
	}
	return nil
}

func (a *oneMachine) Watch(_ context.Context, list client.ObjectList, _ ...client.ListOption) (watch.Interface, error) {
	if _, ok := list.(*clusterv1.MachineList); ok {
		return a.events, nil
	}
	return watch.NewRaceFreeFake(), nil
}

func TestAMoveThatWasUndoneIsNotLostToASlowWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		api := &oneMachine{events: watch.NewRaceFreeFake()}
		api.machine.ObjectMeta = metav1.ObjectMeta{Name: "m0", UID: "m0", ResourceVersion: "8"}
		h, err := (&cluster{api: api, plan: &plan{clusterName: "c"}}).watchHistory(t.Context())
		g.Expect(err).NotTo(HaveOccurred())

		taken := api.machine.DeepCopy()
		taken.OwnerReferences = []metav1.OwnerReference{{Kind: kcp.Kind, Name: kcp.Name, UID: kcp.UID, Controller: new(true)}}
		taken.ResourceVersion, api.machine.ResourceVersion = "9", "10"
		_, err = h.read(t.Context())
		g.Expect(poll.IgnoreTimeUp(err)).To(MatchError(ContainSubstring("behind the API on m0")))

		time.AfterFunc(time.Second, func() {
			api.events.Modify(taken)
			api.events.Modify(&api.machine)
		})
		g.Expect(h.read(t.Context())).To(ContainElement(HaveField("Controller", kcp)))
	})
}
