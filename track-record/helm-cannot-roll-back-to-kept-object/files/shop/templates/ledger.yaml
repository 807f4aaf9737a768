{{- if not .Values.withoutLedger }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: ledger
  annotations: {helm.sh/resource-policy: keep}
data: {currency: EUR}
{{- end }}
