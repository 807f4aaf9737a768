#!/bin/bash
# Runs kube-proxy against an API server of its own until it has written its rules. Only those stay.
set -euo pipefail
work=$(mktemp -d)
trap 'kill -KILL $(jobs -p) || true; wait; rm -rf "$work"' EXIT
server=https://127.0.0.1:6443
address=192.0.2.10
api() { curl --silent --fail --insecure --noproxy '*' --output /dev/null --header 'Authorization: Bearer test' "$@"; }

openssl genrsa -out "$work/accounts.key" 2048
echo test,admin,admin,system:masters >"$work/tokens"
etcd --data-dir "$work/etcd" --log-level error &
kube-apiserver --bind-address 127.0.0.1 --advertise-address "$address" --cert-dir "$work" --token-auth-file "$work/tokens" \
  --etcd-servers http://127.0.0.1:2379 --service-cluster-ip-range 10.96.0.0/16 --service-account-issuer "$server" \
  --service-account-key-file "$work/accounts.key" --service-account-signing-key-file "$work/accounts.key" 2>/dev/null &
until api "$server/readyz"; do sleep 0.5; done
api --header 'Content-Type: application/json' "$server/api/v1/nodes" \
  --data '{"metadata": {"name": "node"}, "status": {"addresses": [{"type": "InternalIP", "address": "'$address'"}]}}'

cat >"$work/kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "$server", insecure-skip-tls-verify: true}}]
users: [{name: test, user: {token: test}}]
END
# It is to change no sysctl: the connection table is the host's.
./kube-proxy --kubeconfig "$work/kubeconfig" --hostname-override node --proxy-mode iptables --iptables-localhost-nodeports=false \
  --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0 &
until [[ $(iptables-save) == *default/kubernetes* ]]; do sleep 0.5; done
# Its other tables may be a moment behind.
sleep 2
