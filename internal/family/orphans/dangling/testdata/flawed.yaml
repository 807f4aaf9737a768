# Each object lacks something, and what it has beside that must survive the remedy.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: left}
webhooks:
- {name: check.left.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: left, name: hook}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: shared}
webhooks:
- {name: one.left.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: left, name: hook}}}
- {name: kept.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: default, name: present}}}
- {name: two.left.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: kube-public, name: present}}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.example.test}
spec: {group: metrics.example.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: left, name: metrics}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.test}
spec:
  group: example.test
  names: {kind: Gadget, plural: gadgets}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: left, name: convert}}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: left}
spec: {attacher: disk.example.test, nodeName: left, source: {persistentVolumeName: volume}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "--all $(exit 7); it's `odd`,a=b"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, namespace: kube-system, name: left}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: shared, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: left}
- {kind: ServiceAccount, name: present}
- {kind: ServiceAccount, namespace: kube-public, name: present}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: of-removed-type
  namespace: default
  ownerReferences: [{apiVersion: removed.example.test/v1, kind: Widget, name: w, uid: "$(exit 7)'"}]
---
apiVersion: v1
kind: Secret
metadata:
  name: of-namesake
  namespace: default
  ownerReferences: [{apiVersion: v1, kind: Service, name: present, uid: earlier}]
stringData: {key: made-up-value}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: deleted, namespace: default, finalizers: [example.test/one, example.test/two]}
