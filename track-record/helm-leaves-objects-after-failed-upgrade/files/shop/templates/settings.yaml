apiVersion: v1
kind: ConfigMap
metadata:
  name: settings-{{ .Release.Revision }}
data: {currency: EUR}
