package pod

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/e2e/proxy"
	"github.com/aftermath-e2e/aftermath/internal/harness/workload"
	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
	"github.com/aftermath-e2e/aftermath/internal/machine/trace"
	"github.com/aftermath-e2e/aftermath/internal/poll"
	"github.com/aftermath-e2e/aftermath/internal/report"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// strikeAfterStep does something, and deals the point's fault if its step comes.
func (s *scenario) strikeAfterStep(ctx context.Context, p Point, begin func(context.Context) error, wait string, done func(context.Context) (string, error)) (landed bool, err error) {
	victim, _ := s.daemon(p.Victim) // A shim may not be there yet.
	followed, err := s.follow(ctx, p, begin, wait, done)
	if err != nil || !followed.Landed {
		return false, err
	}
	s.note(report.Fault, p.Name())
	switch p.Victim {
	case "":
		return true, s.cutPower(ctx, p)
	case trace.Shim:
		return true, nil
	}
	return true, s.awaitSuccessor(ctx, p.Victim, victim)
}

// strikeRunning deals the fault of a point in the stage Run.
func (s *scenario) strikeRunning(ctx context.Context, p Point) (err error) {
	switch p.Step {
	case deleteClaim:
		err = s.deleteClaims(ctx)
	case syncDisk:
		err = s.node.(proxy.PowerCutter).Sync(ctx)
	}
	if err == nil && p.Victim == trace.Kubelet && hasProbe(s.pod.Object) {
		err = poll.Sleep(ctx, newContainerAge)
	}
	if err != nil {
		return err
	}
	if s.note(report.Fault, p.Name()); p.Victim == "" {
		return s.cutPower(ctx, p)
	}
	victim, err := s.daemon(p.Victim)
	if err != nil {
		return err
	}
	// The answer may be lost with the victim, so the proof is that it has gone.
	sent := s.host.Adopt(probe.Started{PID: victim.PID, StartTicks: victim.StartTicks}).Signal(ctx, remote.SIGKILL)
	if errors.Is(sent, remote.ErrEnded) {
		return fmt.Errorf("the %s had ended by itself", p.Victim)
	}
	if err := s.awaitSuccessor(ctx, p.Victim, victim); err != nil {
		return errors.Join(err, sent)
	}
	if p.Victim == trace.Kubelet {
		return s.awaitVolumeManager(ctx)
	}
	return nil
}

// newContainerAge outlasts the 10 s for which a starting kubelet takes a container for new, and probes it afresh.
const newContainerAge = 11 * time.Second

func hasProbe(pod *corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
		return c.ReadinessProbe != nil || c.StartupProbe != nil
	})
}

// deleteClaims leaves each waiting for the pod to go.
func (s *scenario) deleteClaims(ctx context.Context) error {
	for _, name := range claims(s.pod.Object) {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}}
		if err := errors.Join(s.api.Delete(ctx, claim), s.api.Get(ctx, client.ObjectKeyFromObject(claim), claim)); err != nil {
			return fmt.Errorf("deleting the claim %s, which must then wait for its pod: %w", name, err)
		}
	}
	return nil
}

// awaitVolumeManager proves that a new kubelet has got as far as mounting and
// unmounting, without which a quiet watch would show nothing. It is given a pod
// whose volume it cannot mount, and that therefore never runs.
func (s *scenario) awaitVolumeManager(ctx context.Context) error {
	name := "marker-" + rand.String(5)
	marker, err := s.pod.Client.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PodSpec{
			NodeName: s.node.Name(), Tolerations: workload.Tolerations(s.nodeObject), AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{Name: "never", Image: workload.Image(), VolumeMounts: []corev1.VolumeMount{{Name: "absent", MountPath: "/absent"}}}},
			Volumes: []corev1.Volume{{Name: "absent", VolumeSource: corev1.VolumeSource{
				ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}},
			}}},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating a pod that shows when kubelet is back: %w", err)
	}
	err = poll.For(ctx, s.Trial.Interval("wait-node"), "the new kubelet to look after volumes", func(ctx context.Context) (string, error) {
		events, err := s.Trial.Framework.ClientSet.CoreV1().Events(s.namespace).List(ctx,
			metav1.ListOptions{FieldSelector: "reason=FailedMount,involvedObject.uid=" + string(marker.UID)})
		if err != nil || len(events.Items) > 0 {
			return "", err
		}
		return "it has not tried to mount one", nil
	})
	return errors.Join(s.unlessDown(ctx, err), s.pod.Client.Delete(ctx, name, *metav1.NewDeleteOptions(0)))
}

// cutPower returns once the node has booted, and has been set up again.
func (s *scenario) cutPower(ctx context.Context, p Point) error {
	if p.Fault == reset {
		boot := s.nodeObject.Status.NodeInfo.BootID
		if err := s.node.Reboot(ctx, proxy.RebootOptions{}); err != nil {
			return err
		}
		err := poll.For(ctx, s.Trial.Interval("wait-machines"), s.node.Name()+" to boot", func(ctx context.Context) (string, error) {
			if err := s.api.Get(ctx, client.ObjectKeyFromObject(s.nodeObject), s.nodeObject); err != nil || s.nodeObject.Status.NodeInfo.BootID != boot {
				return "", err
			}
			return "its Node has the old boot ID", nil
		})
		if err != nil {
			return err
		}
		return s.setUp(ctx)
	}
	// A stopped kubelet stays down through the boot, until the pod's disks are back.
	if err := s.node.StopKubelet(ctx); err != nil {
		return err
	}
	if err := s.node.(proxy.PowerCutter).CutPower(ctx, proxy.PowerCutOptions{KeepNames: p.Fault == sweep.PowerCutKeepingNames}); err != nil {
		return err
	}
	if err := s.setUp(ctx); err != nil {
		return err
	}
	return s.node.StartKubelet(ctx)
}
