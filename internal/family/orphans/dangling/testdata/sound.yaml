apiVersion: v1
kind: Service
metadata: {name: present, namespace: default}
spec: {clusterIP: None}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: present, namespace: default}
---
apiVersion: v1
kind: Node
metadata: {name: present}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: sound}
webhooks:
- {name: service.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: default, name: present}}}
- {name: url.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://127.0.0.1:1/never-called"}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: sound}
spec: {attacher: disk.example.test, nodeName: present, source: {persistentVolumeName: volume}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: sound, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: present}
- {kind: User, name: nobody}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: not-deleted, namespace: default, finalizers: [example.test/cleanup]}
