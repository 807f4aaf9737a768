// This operator keeps a ConfigMap in its own namespace for each Widget. An owner
// reference cannot cross namespaces, so it needs a finalizer. To judge it:
//
//	examples/operator/build-image.sh
//	make e2e E2E_CONF_FILE=examples/operator/aftermath.yaml GINKGO_LABEL_FILTER=addon-lifecycle
package main

import (
	"context"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const finalizer = "example.com/registration"

func main() {
	ctrl.SetLogger(klog.Background())
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: true, LeaderElectionID: "widgets"})
	if err == nil {
		err = ctrl.NewControllerManagedBy(manager).For(newWidget()).Complete(registrar{manager.GetClient()})
	}
	if err == nil {
		err = manager.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func newWidget() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}
}

type registrar struct{ client.Client }

// Reconcile can be killed anywhere: the finalizer comes first and goes last, and
// the ConfigMap's name follows from the Widget's.
func (r registrar) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	widget := newWidget()
	if err := r.Get(ctx, request.NamespacedName, widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	registration := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "widgets", Name: request.Namespace + "." + request.Name}}

	if widget.GetDeletionTimestamp() != nil {
		if err := r.Delete(ctx, registration); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, err
		}
		controllerutil.RemoveFinalizer(widget, finalizer)
		return ctrl.Result{}, r.Update(ctx, widget)
	}

	if controllerutil.AddFinalizer(widget, finalizer) {
		return ctrl.Result{}, r.Update(ctx, widget)
	}
	if err := r.Create(ctx, registration); client.IgnoreAlreadyExists(err) != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, r.Status().Patch(ctx, widget, client.RawPatch(types.MergePatchType, []byte(`{"status": {"registered": true}}`)))
}
