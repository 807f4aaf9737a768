# What belongs to somebody else, in every cluster that an add-on gets.
apiVersion: v1
kind: Namespace
metadata: {name: bystander}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: bystander, namespace: bystander}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: bystander, namespace: bystander}
spec:
  selector:
    matchLabels: {app: bystander}
  template:
    metadata:
      labels: {app: bystander}
    spec:
      serviceAccountName: bystander
      containers:
      - {name: pause, image: "${IMAGE}"}
---
apiVersion: v1
kind: Service
metadata: {name: bystander, namespace: bystander}
spec:
  selector: {app: bystander}
  ports: [{port: 80}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: bystander, namespace: default}
data: {note: This belongs to another program.}
---
apiVersion: v1
kind: Secret
metadata: {name: bystander, namespace: default}
stringData: {note: This is the secret of another program.}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: bystander}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bystanders.aftermath-e2e.github.io}
spec:
  group: aftermath-e2e.github.io
  names: {kind: Bystander, plural: bystanders}
  scope: Cluster
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
