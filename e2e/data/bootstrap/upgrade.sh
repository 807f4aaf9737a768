#!/bin/bash
# What an administrator does around "kubeadm upgrade apply".
set -euo pipefail

kube() { kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir /dev/null --request-timeout 20s "$@"; }

case $1 in
install)
  # By default an upgrade spends minutes waiting: for kubelet's next look at a pod, for the old API server's
  # watches, and for requests while etcd is away. Leaders would lose their leases meanwhile, and restart.
  alone='{extraArgs: [{name: leader-elect, value: "false"}]}'
  sed -e '/^kind: KubeletConfiguration/a syncFrequency: 5s' \
    -e '/^kind: ClusterConfiguration/a apiServer: {extraArgs: [{name: shutdown-send-retry-after, value: "true"}, {name: request-timeout, value: 10s}]}' \
    -e "/^kind: ClusterConfiguration/a controllerManager: $alone\\nscheduler: $alone" "$2" >kubeadm.yaml
  kubeadm init --config kubeadm.yaml
  # With no node to run it on, kubeadm leaves out its trial Job, whose pod would linger for a minute.
  kube get nodes --output name | while read -r node; do kube cordon "$node"; done
  ;;
apply)
  # SystemVerification asks about the host, and the cluster has no CoreDNS.
  exec kubeadm-next upgrade apply "$(kubeadm-next version --output short)" --yes --allow-experimental-upgrades \
    --ignore-preflight-errors SystemVerification,CoreDNSUnsupportedPlugins,CoreDNSMigration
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
