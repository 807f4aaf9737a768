apiVersion: v1
kind: PersistentVolume
metadata: {name: "${NAMESPACE}-${NODE_NAME}"}
spec:
  capacity: {storage: 1Mi}
  accessModes: [ReadWriteOnce]
  volumeMode: Block
  local: {path: /dev/aftermath-disk}
  claimRef: {namespace: "${NAMESPACE}", name: data}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  volumeMode: Block
  storageClassName: ""
  volumeName: ${NAMESPACE}-${NODE_NAME}
  resources: {requests: {storage: 1Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: block-volume}
spec:
  nodeName: ${NODE_NAME}
  automountServiceAccountToken: false
  containers:
  - name: reader
    image: ${BUSYBOX_IMAGE}
    command: [sh, -c, 'trap "exit 0" TERM; sleep 2147483647 & wait']
    volumeDevices: [{name: data, devicePath: /dev/data}]
  volumes:
  - {name: data, persistentVolumeClaim: {claimName: data}}
