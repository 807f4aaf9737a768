apiVersion: v1
kind: Service
metadata: {name: addon, namespace: default}
spec:
  selector: {app: addon}
  ports:
  - {name: http, port: 80, targetPort: 8080}
  - {name: https, port: 443, targetPort: 8443}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: addon, namespace: default}
spec:
  selector: {matchLabels: {app: addon}}
  template:
    metadata: {labels: {app: addon}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: addon
        image: ${ADDON_IMAGE}
        args: ["${MARK}"]
        env:
        - {name: CERTIFICATE, value: ${CERTIFICATE}}
        - {name: KEY, value: ${KEY}}
        - {name: FRONT_PROXY_CA, value: ${FRONT_PROXY_CA}}
        readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}
      - name: caller
        image: ${BUSYBOX_IMAGE}
        command: [sh, -c, "until wget -O /answers/own-pod http://addon/hello; do sleep 0.2; done; sleep 600"]
        volumeMounts: [{name: answers, mountPath: /answers}]
      volumes: [{name: answers, hostPath: {path: /var/lib/answers, type: DirectoryOrCreate}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: caller, namespace: default}
spec:
  selector: {matchLabels: {app: caller}}
  template:
    metadata: {labels: {app: caller}}
    spec:
      containers:
      - name: caller
        image: ${BUSYBOX_IMAGE}
        securityContext: {privileged: true}
        command:
        - sh
        - -ec
        - |
          mount -t tmpfs tmpfs /tmp
          nc kubernetes.default 443 </dev/null
          until wget -O /answers/other-pod http://addon.default.svc.cluster.local/hello; do sleep 0.2; done
          sleep 600
        volumeMounts: [{name: answers, mountPath: /answers}]
      volumes: [{name: answers, hostPath: {path: /var/lib/answers, type: DirectoryOrCreate}}]
