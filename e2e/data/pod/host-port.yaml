apiVersion: v1
kind: Pod
metadata: {name: host-port}
spec:
  nodeName: ${NODE_NAME}
  automountServiceAccountToken: false
  containers:
  - name: server
    image: ${BUSYBOX_IMAGE}
    command: [sh, -c, 'trap "exit 0" TERM; httpd -f -p 8080 -h /etc & wait']
    ports: [{containerPort: 8080, hostPort: 18473}]
