#!/bin/bash
# Starts a throwaway etcd and kube-apiserver, and leaves nothing but their logs.
#
#   start.sh [SETUP_COMMAND...]
#
# The command, if given, runs once the API server serves.
set -eu

logs=/var/log/example
patience=${KUBEBUILDER_CONTROLPLANE_START_TIMEOUT:-60s}

# One exit path serves success, failure and signals. The data is throwaway, so
# there is no reason to wait for a graceful shutdown.
stop() {
	trap '' INT TERM
	for pid in $(jobs -p); do kill -KILL "$pid" 2>/dev/null || true; done
	wait 2>/dev/null
	rm -rf "${state:-}"
}
trap stop EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# No trap runs on SIGKILL, so the kernel is asked to end each program then.
start() {
	: >"$logs/$1.log"
	setpriv --pdeathsig KILL "$KUBEBUILDER_ASSETS/$1" "${@:2}" >>"$logs/$1.log" 2>&1 &
	pid=$!
}

# await NAME TEXT SECONDS waits for the program just started to log the text.
await() {
	local deadline=$((SECONDS + $3))
	until [[ $(<"$logs/$1.log") == *"$2"* ]]; do
		if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
			echo "error: $1 did not come up; see $logs/$1.log" >&2
			exit 1
		fi
		sleep 0.2
	done
}

state=$(mktemp -d)
mkdir -p "$logs"

start etcd --data-dir="$state/etcd" --unsafe-no-fsync
await etcd 'serving client traffic' 60

# kube-apiserver makes itself a key in --cert-dir, which will do for tokens too.
start kube-apiserver --etcd-servers=http://127.0.0.1:2379 \
	--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
	--service-cluster-ip-range=10.0.0.0/24 --cert-dir="$state/certs" \
	--service-account-issuer=https://example.test \
	--service-account-key-file="$state/certs/apiserver.key" \
	--service-account-signing-key-file="$state/certs/apiserver.key"
await kube-apiserver 'Serving securely' "${patience%s}"

"$@"
echo ready
wait -n
