apiVersion: v1
kind: Pod
metadata: {name: startup-probe}
spec:
  containers:
  - name: app
    image: ${BUSYBOX_IMAGE}
    command: [sh, -c, 'trap "exit 0" TERM; sleep 2147483647 & wait']
    startupProbe:
      # It passes once in each container.
      exec: {command: [mkdir, /started]}
      periodSeconds: 1
      timeoutSeconds: 20
      failureThreshold: 1
