apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  index.html: {{ randAlphaNum 20 | quote }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {app: {{ .Release.Name }}}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: server
        image: {{ .Values.image }}
        command: [httpd, -f, -p, "8080", -h, /page]
        volumeMounts: [{name: page, mountPath: /page}]
      volumes:
      - name: page
        secret: {secretName: {{ .Release.Name }}}
