apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "label-${NODE_NAME}"}
rules:
- {apiGroups: [""], resources: [nodes], resourceNames: ["${NODE_NAME}"], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "label-${NODE_NAME}"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "label-${NODE_NAME}"}
subjects: [{kind: ServiceAccount, name: default, namespace: "${NAMESPACE}"}]
---
apiVersion: v1
kind: Pod
metadata: {name: changed-label}
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: example.com/taken, operator: DoesNotExist}]
  containers:
  - name: app
    image: ${BUSYBOX_IMAGE}
    command:
    - sh
    - -c
    - |
      # The node has the label for as long as the pod runs.
      trap '/kubectl label node ${NODE_NAME} example.com/taken-; exit 0' TERM
      until /kubectl label --overwrite node ${NODE_NAME} example.com/taken=yes; do sleep 1; done
      touch /labelled
      sleep 2147483647 & wait
    readinessProbe: {exec: {command: [test, -e, /labelled]}, periodSeconds: 1, timeoutSeconds: 10}
    volumeMounts: [{name: kubectl, mountPath: /kubectl}]
  volumes:
  - {name: kubectl, hostPath: {path: "/srv/${NAMESPACE}/kubectl", type: File}}
