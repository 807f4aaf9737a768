apiVersion: v1
kind: Pod
metadata:
  name: migration
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-weight: "0"
    helm.sh/hook-delete-policy: hook-failed
spec:
  restartPolicy: Never
  containers:
  - name: main
    image: registry.k8s.io/e2e-test-images/busybox:1.37.0-1
    command: ["false"]
