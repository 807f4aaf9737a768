#!/bin/bash
# What an administrator does around "kubeadm join", with credentials from the first node.
set -euo pipefail

case $1 in
leave)
  kubeadm reset --force
  node=$(sed -n 's/^  name: //p' /etc/aftermath/kubeadm.yaml)
  kubectl --kubeconfig admin.conf --cache-dir /dev/null --request-timeout 20s delete node "$node" --ignore-not-found
  ;;
members)
  # etcd lists them even without a quorum. Their IDs are random.
  first=$(sed -n 's/^ *server: \(.*\):6443$/\1/p' admin.conf)
  kubectl --kubeconfig /dev/null --server "$first:2379" --certificate-authority ca.crt --client-certificate peer.crt --client-key peer.key \
    create --raw /v3/cluster/member/list --filename - <<<'{}' | tr -d ' ' | grep -o '"peerURLs"[^}]*' | sort
  ;;
esac
