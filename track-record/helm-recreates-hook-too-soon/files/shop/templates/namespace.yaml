# A namespace always takes some seconds to go.
apiVersion: v1
kind: Namespace
metadata:
  name: shop-data
  annotations:
    helm.sh/hook: pre-install
    helm.sh/hook-weight: "0"
    helm.sh/hook-delete-policy: before-hook-creation
