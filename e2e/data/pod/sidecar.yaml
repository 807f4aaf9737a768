apiVersion: v1
kind: Pod
metadata: {name: sidecar}
spec:
  nodeName: ${NODE_NAME}
  initContainers:
  - name: seed
    image: ${BUSYBOX_IMAGE}
    command: [sh, -c, 'echo seeded >/shared/table']
    volumeMounts: &shared [{name: shared, mountPath: /shared}]
  - name: server
    image: ${BUSYBOX_IMAGE}
    restartPolicy: Always
    command: [sh, -c, 'trap "exit 0" TERM; httpd -f -p 8080 -h /shared & wait']
    ports: [{containerPort: 8080}]
    volumeMounts: *shared
  containers:
  - name: client
    image: ${BUSYBOX_IMAGE}
    command: [sh, -c, 'trap "exit 0" TERM; sleep 2147483647 & wait']
  volumes:
  - {name: shared, emptyDir: {}}
