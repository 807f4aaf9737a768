# What careless uninstalls leave. With the APIService, no namespace finishes terminating.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.left.example.test}
spec: {group: left.example.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: left, name: metrics}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: left}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, namespace: left, name: operator}
