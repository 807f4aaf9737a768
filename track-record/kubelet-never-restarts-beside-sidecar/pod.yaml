apiVersion: v1
kind: Pod
metadata: {name: crashes-once}
spec:
  initContainers:
  - name: sidecar
    image: ${BUSYBOX_IMAGE}
    restartPolicy: Always
    command: [sh, -c, 'trap "exit 0" TERM; sleep 2147483647 & wait']
    startupProbe:
      exec: {command: ["true"]}
      # The fault needs a sidecar that is 10 s older than kubelet.
      initialDelaySeconds: 12
      periodSeconds: 1
      timeoutSeconds: 10
  containers:
  - name: app
    image: ${BUSYBOX_IMAGE}
    command:
    - sh
    - -c
    - |
      trap 'exit 0' TERM
      # The first container crashes once the new kubelet is up.
      if mkdir /work/ran; then sleep 10; exit 1; fi
      touch /work/ready
      sleep 2147483647 & wait
    readinessProbe: {exec: {command: [test, -e, /work/ready]}, periodSeconds: 1, timeoutSeconds: 10}
    volumeMounts: [{name: work, mountPath: /work}]
  volumes:
  - {name: work, emptyDir: {}}
