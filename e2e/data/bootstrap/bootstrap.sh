#!/usr/bin/env bash
# Brings up etcd and kube-apiserver, with certificates from a temporary signer.
# It may be killed, or lose power, at any moment and run again, because it keeps four rules:
#
#   1. A stage is marked as finished only after its work is on the disk, and is then skipped.
#   2. An unfinished stage assumes that an earlier try left half of its work.
#   3. The signer is removed on every exit, and never started once etcd is up.
#   4. A daemon is started only if it is not running.
#
# It needs bash, coreutils, ctr, etcd and kube-apiserver, and ./signer.
set -euo pipefail
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

stage() { echo "stage $1"; }
finished() { [[ -e $state/finished/$1 ]]; }
finish() { sync --file-system "$state"; : >"$state/finished/$1"; sync "$state/finished"; }

died() { [[ -s $state/$1.pid && ! -e /proc/$(<"$state/$1.pid") ]]; }

# await NAME COMMAND...: tries the command until it succeeds, for four minutes.
await() {
  local deadline=$((SECONDS + 240)) answer
  until answer=$("${@:2}" 2>&1); do
    if died "$1" || ((SECONDS > deadline)); then
      echo "error: $1 did not come up: $answer (logs are in $logs)" >&2
      return 1
    fi
    sleep 0.2
  done
}

# daemon NAME ARGUMENT...: where there is systemd, start a unit instead.
daemon() {
  running "$1" && return
  : >"$state/$1.pid"
  # Job control gives it a process group of its own, so it outlives a signal to ours.
  (
    set -m
    (
      echo "$BASHPID" >"$state/$1.pid"
      exec "$@"
    ) </dev/null >>"$logs/$1.log" 2>&1 &
  )
}

start_signer() {
  # No trap runs after SIGKILL, so the last try's signer may still be there.
  remove_signer # from an earlier try
  mkdir -p "$state/signer-root"
  cp "$here/signer" "$state/signer-root/signer"
  # The default cgroup has a parent, which would stay behind.
  ctr run --detach --net-host --cgroup /bootstrap-signer \
    --pid-file "$state/signer.pid" --log-uri "file://$logs/signer.log" \
    --mount "type=bind,src=$pki,dst=/pki,options=rbind:ro" \
    --rootfs "$state/signer-root" signer /signer serve --pki /pki --listen "$api"
  await signer signer check "https://$api/signer/ready"
}

mkdir -p "$state/finished" "$logs"
trap remove_signer EXIT
trap 'exit 143' TERM
trap 'exit 130' INT

stage authority
if ! finished authority; then
  signer init
  finish authority
fi

stage signer
if ! finished etcd; then
  start_signer
fi

stage certificates
if ! finished certificates; then
  signer request --name admin --group system:masters "https://$api"
  signer request --name kube-apiserver "https://$api"
  signer request --name etcd "https://$api"
  finish certificates
fi

stage etcd
daemon etcd --data-dir "$state/etcd" \
  --listen-client-urls "https://$etcd" --advertise-client-urls "https://$etcd" \
  --listen-peer-urls https://127.0.0.1:2380 --initial-advertise-peer-urls https://127.0.0.1:2380 \
  --initial-cluster default=https://127.0.0.1:2380 \
  --client-cert-auth --trusted-ca-file "$pki/ca.crt" --cert-file "$pki/etcd.crt" --key-file "$pki/etcd.key" \
  --peer-client-cert-auth --peer-trusted-ca-file "$pki/ca.crt" \
  --peer-cert-file "$pki/etcd.crt" --peer-key-file "$pki/etcd.key"
await etcd signer check --name etcd "https://$etcd/health"
finish etcd

stage remove-signer
remove_signer
rm -rf "$state/signer-root"

stage kube-apiserver
daemon kube-apiserver --bind-address "${api%:*}" --secure-port "${api#*:}" \
  --tls-cert-file "$pki/kube-apiserver.crt" --tls-private-key-file "$pki/kube-apiserver.key" \
  --client-ca-file "$pki/ca.crt" --authorization-mode RBAC \
  --etcd-servers "https://$etcd" --etcd-cafile "$pki/ca.crt" \
  --etcd-certfile "$pki/kube-apiserver.crt" --etcd-keyfile "$pki/kube-apiserver.key" \
  --service-account-issuer "https://$api" --service-cluster-ip-range 10.96.0.0/16 \
  --service-account-key-file "$pki/service-account.key" --service-account-signing-key-file "$pki/service-account.key"
await kube-apiserver signer check --name admin "https://$api/readyz"

echo "The API server is ready at https://$api."
