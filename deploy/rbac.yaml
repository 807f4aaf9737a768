# The account under which job.yaml and sonobuoy-plugin.yaml run the suite. It has
# the rights of a run with no disposable node and no adoption template.
#
# It can start a privileged pod on any node, so treat it as an administrator's,
# and delete it after the run. See docs/in-cluster.md.
apiVersion: v1
kind: Namespace
metadata:
  name: aftermath
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: aftermath
  namespace: aftermath
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aftermath
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [create, list, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [create, get, list, watch, delete]
- apiGroups: [""]
  resources: [pods/exec]
  verbs: [create, get]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
# The subPath pod mounts one of each. No Secret is ever read.
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [create]
# A new namespace is ready once it has these two.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [kube-root-ca.crt]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [default]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [list]
# A dangling APIService keeps every namespace from going, the run's own too.
- apiGroups: [""]
  resources: [namespaces/finalize]
  verbs: [update]
# orphans.api lists Kubernetes' own types, but not Secrets: RBAC cannot allow
# their metadata alone. rbac-list-all.yaml adds those, and custom resources.
- apiGroups: [""]
  resources: [configmaps, endpoints, limitranges, persistentvolumeclaims, persistentvolumes, podtemplates,
    replicationcontrollers, resourcequotas, serviceaccounts, services]
  verbs: [list]
- apiGroups: [admissionregistration.k8s.io, apiextensions.k8s.io, apiregistration.k8s.io, apps, autoscaling, batch,
    certificates.k8s.io, coordination.k8s.io, discovery.k8s.io, flowcontrol.apiserver.k8s.io, internal.apiserver.k8s.io,
    networking.k8s.io, node.k8s.io, policy, rbac.authorization.k8s.io, resource.k8s.io, scheduling.k8s.io,
    storage.k8s.io, storagemigration.k8s.io]
  resources: ["*"]
  verbs: [list]
# The run's heartbeat.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: aftermath
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: aftermath
subjects:
- kind: ServiceAccount
  name: aftermath
  namespace: aftermath
---
# RBAC cannot name namespaces that do not exist yet. This keeps the account's
# writes and execs within the ones that a run has made.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: aftermath
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ["", coordination.k8s.io]
      apiVersions: ["*"]
      operations: ["*"]
      resources: [namespaces, namespaces/finalize, pods, pods/exec, configmaps, secrets, leases]
  matchConditions:
  - name: the-suite
    expression: request.userInfo.username == 'system:serviceaccount:aftermath:aftermath'
  variables:
  - name: labels
    expression: >-
      request.resource.resource != 'namespaces' ? namespaceObject.metadata.labels :
      request.operation == 'CREATE' ? object.metadata.labels : oldObject.metadata.labels
  validations:
  - expression: "'aftermath-e2e.github.io/run' in variables.labels"
    message: the aftermath account may change only the namespaces of its runs
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: aftermath
spec:
  policyName: aftermath
  validationActions: [Deny]
