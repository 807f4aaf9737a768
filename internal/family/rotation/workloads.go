package rotation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nodeutil "k8s.io/kubernetes/pkg/util/node"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"
	imageutils "k8s.io/kubernetes/test/utils/image"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aftermath-e2e/aftermath/internal/family/rotation/history"
)

// terminatingGrace keeps a pod Terminating for longer than any rotation takes.
const terminatingGrace int64 = 3600

// Images lists what the pods run.
func Images() []string {
	return []string{imageutils.GetPauseImageName(), imageutils.GetE2EImage(imageutils.BusyBox)}
}

// podTemplate pins a pod to a node name by way of the scheduler, which binds
// nothing while the name has no Node.
func podTemplate(role history.Role, node string, taints []corev1.Taint) corev1.PodTemplateSpec {
	spec := corev1.PodSpec{
		Containers:                    []corev1.Container{{Name: "main", Image: imageutils.GetPauseImageName()}},
		TerminationGracePeriodSeconds: new(int64(1)),
		AutomountServiceAccountToken:  new(false),
		// An eviction from a silent node must not pass for the subject's work.
		Tolerations: []corev1.Toleration{
			{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
			{Operator: corev1.TolerationOpExists, Key: corev1.TaintNodeNotReady},
			{Operator: corev1.TolerationOpExists, Key: corev1.TaintNodeUnreachable},
		},
	}
	for _, taint := range taints {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists, Key: taint.Key})
	}
	e2epod.SetNodeAffinity(&spec, node)

	busybox := func(script string) {
		spec.Containers[0].Image = imageutils.GetE2EImage(imageutils.BusyBox)
		spec.Containers[0].Command = []string{"sh", "-c", script}
	}
	switch role {
	case history.Failed:
		busybox("exit 1")
		spec.RestartPolicy = corev1.RestartPolicyNever
	case history.Terminating:
		// As PID 1 with no handler, sleep ignores SIGTERM.
		busybox("exec sleep 86400")
		spec.TerminationGracePeriodSeconds = new(terminatingGrace)
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{history.RoleLabel: string(role)}},
		Spec:       spec,
	}
}

// create makes the pod of a role, or the workload that makes it.
func (s *Scenario) create(ctx context.Context, role history.Role, node string) error {
	template := podTemplate(role, node, s.taints)
	meta := metav1.ObjectMeta{Name: string(role), Labels: template.Labels}
	selector := &metav1.LabelSelector{MatchLabels: template.Labels}
	apps, options := s.client.AppsV1(), metav1.CreateOptions{}

	var err error
	switch role {
	case history.Deployment:
		spec := appsv1.DeploymentSpec{Selector: selector, Template: template}
		_, err = apps.Deployments(s.namespace).Create(ctx, &appsv1.Deployment{ObjectMeta: meta, Spec: spec}, options)
	case history.StatefulSet:
		spec := appsv1.StatefulSetSpec{Selector: selector, Template: template, ServiceName: meta.Name}
		_, err = apps.StatefulSets(s.namespace).Create(ctx, &appsv1.StatefulSet{ObjectMeta: meta, Spec: spec}, options)
	case history.DaemonSet:
		spec := appsv1.DaemonSetSpec{Selector: selector, Template: template}
		_, err = apps.DaemonSets(s.namespace).Create(ctx, &appsv1.DaemonSet{ObjectMeta: meta, Spec: spec}, options)
	default:
		_, err = s.client.CoreV1().Pods(s.namespace).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: template.Spec}, options)
	}
	if err != nil {
		return fmt.Errorf("creating the %s pod: %w", role, err)
	}
	return nil
}

// populate gives a node one pod in each role.
func (s *Scenario) populate(ctx context.Context, node string, roles ...history.Role) error {
	for _, role := range roles {
		if err := s.create(ctx, role, node); err != nil {
			return err
		}
	}
	if slices.Contains(roles, history.Terminating) {
		name := string(history.Terminating)
		if err := e2epod.WaitTimeoutForPodRunningInNamespace(ctx, s.client, name, s.namespace, s.t.Interval("wait-pod").Timeout); err != nil {
			return err
		}
		if err := e2epod.DeletePodWithGracePeriodByName(ctx, s.client, name, s.namespace, terminatingGrace); err != nil {
			return err
		}
	}
	for _, role := range roles {
		err := s.require(ctx, "wait-pod", fmt.Sprintf("the %s pod on %s", role, node), func(e history.Evidence) bool {
			return e.After.InRole(role, node)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// otherNode returns a Linux node that takes ordinary pods, or "". Nodes that
// other specs have claimed are tainted, and so are never chosen.
func (s *Scenario) otherNode(ctx context.Context) (string, error) {
	nodes, err := s.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: s.t.Cluster.NodeSelector()})
	if err != nil {
		return "", fmt.Errorf("listing Nodes: %w", err)
	}
	for _, node := range nodes.Items {
		if node.Name != s.node.Name() && node.Labels[corev1.LabelOSStable] == "linux" && len(node.Spec.Taints) == 0 &&
			nodeutil.IsNodeReady(&node) {
			return node.Name, nil
		}
	}
	return "", nil
}

// clearUp removes what would stay, or hold the namespace up, after the node is
// released: a retired Node, the pods of absent Nodes, and the Terminating pod.
func (s *Scenario) clearUp(ctx context.Context) error {
	nodes, pods := s.client.CoreV1().Nodes(), s.client.CoreV1().Pods(s.namespace)
	if s.evidence.NewName != s.evidence.Name {
		if err := s.deleteOldNode(ctx); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return err
		}
	}
	list, err := pods.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var failures []error
	for _, pod := range list.Items {
		if pod.Spec.NodeName == "" {
			continue
		}
		_, err := nodes.Get(ctx, pod.Spec.NodeName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || pod.Name == string(history.Terminating) {
			err = pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		}
		failures = append(failures, client.IgnoreNotFound(err))
	}
	return errors.Join(failures...)
}
