#!/bin/bash
# What an administrator does around "kubeadm upgrade apply".
set -euo pipefail

kube() { kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir /dev/null --request-timeout 20s "$@"; }

case $1 in
apply)
  # SystemVerification asks about the host.
  exec kubeadm-next upgrade apply "$(kubeadm-next version --output short)" --yes --ignore-preflight-errors SystemVerification
  ;;
ready)
  kube get --raw /readyz
  kube get nodes --no-headers | grep -qw Ready
  ;;
versions)
  kube get --raw /version | grep gitVersion
  kube get configmap kubeadm-config --namespace kube-system --output yaml | grep kubernetesVersion
  ;;
esac
