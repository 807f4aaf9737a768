# Optional, on top of rbac.yaml: lets orphans.api see Secrets and custom resources
# too. Without it they are named as skipped, and the requirement cannot pass.
#
# The suite asks only for metadata, but this right lets the account read every
# Secret. To add custom resources alone, list their groups in place of the first "*".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aftermath-list-all
rules:
- apiGroups: ["*"]
  resources: ["*"]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: aftermath-list-all
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: aftermath-list-all
subjects:
- kind: ServiceAccount
  name: aftermath
  namespace: aftermath
