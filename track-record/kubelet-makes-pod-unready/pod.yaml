apiVersion: v1
kind: Pod
metadata: {name: readiness-probe}
spec:
  containers:
  - name: app
    image: ${BUSYBOX_IMAGE}
    command: [sh, -c, 'trap "exit 0" TERM; httpd -f -p 8080 & wait']
    readinessProbe:
      tcpSocket: {port: 8080}
      periodSeconds: 1
      timeoutSeconds: 10
      successThreshold: 5
