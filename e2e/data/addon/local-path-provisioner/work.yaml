apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: work}
spec:
  storageClassName: local-path
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: writer, namespace: work}
spec:
  terminationGracePeriodSeconds: 1
  containers:
  - name: writer
    image: registry.k8s.io/e2e-test-images/busybox:1.37.0-1
    command: [sh, -c, echo data >/data/file && exec sleep 2147483647]
    volumeMounts: [{name: data, mountPath: /data}]
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data}
