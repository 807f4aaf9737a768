apiVersion: v1
kind: PersistentVolume
metadata:
  name: store-${NODE_NAME}
spec:
  capacity: {storage: 1Mi}
  accessModes: [ReadWriteOnce]
  storageClassName: local
  local: {path: /mnt/disk/store}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: kubernetes.io/hostname, operator: In, values: ["${NODE_NAME}"]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: store
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  volumeName: store-${NODE_NAME}
  resources: {requests: {storage: 1Mi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: store
spec:
  containers:
  - name: store
    image: ${BUSYBOX_IMAGE}
    command:
    - sh
    - -ec
    - |
      trap 'exit 0' TERM
      if [ ! -s /data/table ]; then
        cat /proc/sys/kernel/random/uuid >/data/table
        sync /data/table /data
      fi
      httpd -f -p 8080 -h /data & wait
    ports: [{containerPort: 8080}]
    volumeMounts: [{name: data, mountPath: /data}]
  volumes:
  - {name: data, persistentVolumeClaim: {claimName: store}}
