apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations: {helm.sh/resource-policy: delete}
data: {currency: EUR}
