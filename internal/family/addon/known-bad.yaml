# What stays is judged when its time is up, so these subjects get a short wait.
- name: addon-marks-node
  about: a sample-controller that labels its node, and writes to a hostPath
  config: &short |
    formatVersion: 1
    intervals: {default/wait-residue: [10s, 100ms]}
  edits:
  - program: sample-controller
    file: controller.go
    func: Run
    node: statement
    mentions: Starting workers
    imports: [os, k8s.io/apimachinery/pkg/types]
    with: |
      label := []byte(`{"metadata": {"labels": {"example.com/foo": "yes"}}}`)
      if _, err := c.kubeclientset.CoreV1().Nodes().Patch(ctx, os.Getenv("NODE"), types.MergePatchType, label, metav1.PatchOptions{}); err != nil {
        return err
      }
      if err := os.WriteFile("/host/foo.state", nil, 0o644); err != nil {
        return err
      }
  textEdits:
  - &may-do-anything
    file: addon/sample-controller/controller.yaml
    find: "kind: ClusterRole, name: sample-controller}"
    with: "kind: ClusterRole, name: cluster-admin}"
  - file: addon/sample-controller/controller.yaml
    find: 'sample-controller:built"}'
    with: |-
      sample-controller:built", securityContext: {runAsUser: 0}, volumeMounts: [{name: host, mountPath: /host}],
               env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}
            volumes: [{name: host, hostPath: {path: /var/lib}}]
  catches:
  - {requirement: addon.uninstall-is-clean, reason: '^object Node \S+: changed \(metadata\.labels\.example\.com/foo\)'}
  - {requirement: addon.uninstall-is-clean, reason: '^file /var/lib/foo\.state '}

- name: addon-strands-finalizer
  about: a sample-controller with a finalizer, and an uninstall that does not wait for it
  config: *short
  edits:
  - program: sample-controller
    file: controller.go
    func: syncHandler
    node: statement
    mentions: deploymentName := foo.Spec
    with: |
      if deleted := foo.DeletionTimestamp != nil; deleted == (len(foo.Finalizers) > 0) {
        foo = foo.DeepCopy()
        if foo.Finalizers = nil; !deleted {
          foo.Finalizers = []string{"example.com/foo"}
        }
        _, err = c.sampleclientset.SamplecontrollerV1alpha1().Foos(foo.Namespace).Update(ctx, foo, metav1.UpdateOptions{})
        return err
      }
      $0
  catches:
  - {requirement: addon.uninstall-in-use, case: objects-exist, reason: '^object Foo foos/example: stuck in deletion, held by the finalizer example\.com/foo'}

- name: addon-blocks-its-return
  about: a sample-controller that registers a webhook for Deployments, and leaves it
  config: *short
  edits:
  - program: sample-controller
    file: controller.go
    func: Run
    node: statement
    mentions: Starting workers
    with: |
      c.kubeclientset.AdmissionregistrationV1().RESTClient().Post().Resource("validatingwebhookconfigurations").Body([]byte(`{
        "metadata": {"name": "foo"},
        "webhooks": [{
          "name": "foo.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
          "clientConfig": {"service": {"namespace": "default", "name": "sample-controller"}},
          "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "default"}},
          "rules": [{"operations": ["CREATE"], "apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"]}]
        }]}`)).Do(ctx)
  textEdits: [*may-do-anything]
  catches:
  - {requirement: addon.reinstalls, case: after-uninstall, reason: '^outcome the install command .*failed calling webhook "foo\.example\.com"'}

- name: addon-records-child-late
  about: a sample-controller that makes a child with `generateName`, and then records its name
  config: *short
  edits:
  - program: sample-controller
    file: controller.go
    func: syncHandler
    node: statement
    mentions: deploymentName := foo.Spec
    with: |
      foos := c.sampleclientset.SamplecontrollerV1alpha1().Foos(foo.Namespace)
      if foo, err = foos.Get(ctx, foo.Name, metav1.GetOptions{}); err != nil {
        return err
      } else if foo.Annotations["child"] != "" {
        return c.updateFooStatus(ctx, foo, &appsv1.Deployment{})
      } else {
        child := newDeployment(foo)
        child.Name, child.GenerateName = "", "child-"
        if child, err = c.kubeclientset.AppsV1().Deployments(foo.Namespace).Create(ctx, child, metav1.CreateOptions{}); err == nil {
          foo.Annotations["child"] = child.Name
          _, err = foos.Update(ctx, foo, metav1.UpdateOptions{})
        }
        return err
      }
      $0
  catches:
  - {requirement: addon.survives-crash, case: after create deployments, reason: '^object Deployment foos/child-\*: 2 here, 1 after the undisturbed run'}

- name: addon-takes-shared-namespace
  about: a manifest that lists a namespace which was there before
  config: *short
  textEdits:
  - file: addon/sample-controller/controller.yaml
    find: "apiVersion: apps/v1\n"
    with: "{apiVersion: v1, kind: Namespace, metadata: {name: bystander}}\n---\napiVersion: apps/v1\n"
  catches:
  - {requirement: addon.spares-others, reason: '^object Deployment bystander/bystander: removed'}
