apiVersion: v1
kind: ServiceAccount
metadata: {name: sample-controller, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: sample-controller}
rules:
- {apiGroups: [samplecontroller.k8s.io], resources: [foos, foos/status], verbs: [get, list, watch, update]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, update]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: sample-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sample-controller}
subjects:
- {kind: ServiceAccount, name: sample-controller, namespace: default}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sample-controller, namespace: default}
spec:
  selector:
    matchLabels: {app: sample-controller}
  template:
    metadata:
      labels: {app: sample-controller}
    spec:
      serviceAccountName: sample-controller
      containers:
      - {name: controller, image: "aftermath.local/sample-controller:built"}
