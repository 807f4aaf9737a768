apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: read-pod}
rules:
- {apiGroups: [""], resources: [pods], resourceNames: [slow-sidecar], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: read-pod}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read-pod}
subjects: [{kind: ServiceAccount, name: default, namespace: "${NAMESPACE}"}]
---
apiVersion: v1
kind: Pod
metadata: {name: slow-sidecar}
spec:
  initContainers:
  - name: sidecar
    image: ${BUSYBOX_IMAGE}
    restartPolicy: Always
    command:
    - sh
    - -c
    - |
      trap 'exit 0' TERM
      # Notes the pod's phase while it holds the start up, once kubelet has had time to report it.
      sleep 10
      until /kubectl get pod slow-sidecar -o jsonpath='{.status.phase}' >/work/phase; do sleep 1; done
      touch /started
      sleep 2147483647 & wait
    startupProbe: {exec: {command: [test, -e, /started]}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 120}
    volumeMounts: [{name: work, mountPath: /work}, {name: kubectl, mountPath: /kubectl}]
  containers:
  - name: app
    image: ${BUSYBOX_IMAGE}
    command: [sh, -c, 'trap "exit 0" TERM; sleep 2147483647 & wait']
    volumeMounts: [{name: work, mountPath: /work}]
  volumes:
  - {name: work, emptyDir: {medium: Memory}}
  - {name: kubectl, hostPath: {path: "/srv/${NAMESPACE}/kubectl", type: File}}
