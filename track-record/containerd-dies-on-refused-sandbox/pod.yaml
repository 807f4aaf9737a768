apiVersion: v1
kind: Pod
metadata: {name: refused-once}
spec:
  automountServiceAccountToken: false
  containers:
  - name: sleeper
    image: ${BUSYBOX_IMAGE}
    command: [sh, -c, 'trap "exit 0" TERM; sleep 86400 & wait']
    volumeMounts: [{name: refused, mountPath: /refused}]
  volumes: [{name: refused, hostPath: {path: /run/refused}}]
