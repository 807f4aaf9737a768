#!/bin/bash
# launcher.sh HABIT clean|leaky
#
# A made-up launcher. Each habit replaces some of its steps. The leaky form makes
# the one mistake that the habit invites.
habit=$1 form=$2
state=$(mktemp -d)
leaky() { [ "$form" = leaky ]; }

prepare() { :; }
spawn() { "$KUBEBUILDER_ASSETS/$1" "${@:2}" >>"$state/$1.log" 2>&1 & echo $! >"$state/$1.pid"; }
await() {
	local deadline=$((SECONDS + ${KUBEBUILDER_CONTROLPLANE_START_TIMEOUT%s}))
	until grep -qs "$2" "$state/$1.log"; do
		if [ -s "$state/$1.pid" ] && ! kill -0 "$(<"$state/$1.pid")" || ((SECONDS > deadline)); then exit 1; fi
		sleep 0.1
	done
}
announce() { echo ready; }
end() { kill -KILL "$(<"$state/$1.pid")"; }
stop() { end kube-apiserver; leaky || end etcd; }
stop_both() { end kube-apiserver; end etcd; }

case $habit in
plain) ;;
daemonises)
	spawn() { setsid --fork env -i sh -c 'echo $$ >"$0"; cd /; exec "$@"' "$state/$1.pid" "$KUBEBUILDER_ASSETS/$1" "${@:2}" >>"$state/$1.log" 2>&1; }
	;;
respawns)
	spawn() {
		setsid sh -c 'while :; do "$@" & echo $! >"$0"; wait; sleep 0.3; done' \
			"$state/$1.pid" "$KUBEBUILDER_ASSETS/$1" "${@:2}" >>"$state/$1.log" 2>&1 &
		groups+=("-$!")
	}
	stop() { if leaky; then stop_both; else kill -KILL -- "${groups[@]}"; fi; }
	;;
stops-a-child)
	announce() { kill -STOP "$(<"$state/etcd.pid")"; echo ready; }
	stop() { end kube-apiserver; kill -TERM "$(<"$state/etcd.pid")"; leaky || end etcd; }
	;;
odd-names)
	prepare() {
		local name=$state/$'a) Z 1 (\n\xff<b>'
		cp "$BASH" "$name"
		mkfifo "$state/idle"
		"$name" -c read <>"$state/idle" &
		echo $! >"$state/helper.pid"
	}
	stop() { stop_both; leaky || end helper; }
	;;
writes-anywhere)
	files=(/usr/share/.left /etc/left /dev/left /run/left /var/left ~/left ./left)
	prepare() { touch -d 2001-01-01 "${files[@]}"; }
	stop() { stop_both; rm "${files[@]:1}"; leaky || rm "${files[0]}"; }
	;;
beside-programs)
	prepare() { touch "$KUBEBUILDER_ASSETS/cache.lock"; }
	stop() { stop_both; leaky || rm "$KUBEBUILDER_ASSETS/cache.lock"; }
	;;
starts-slowly)
	prepare() { sleep 3; }
	;;
stops-slowly)
	stop() { end kube-apiserver; pid=$(<"$state/etcd.pid"); (sleep 0.5; leaky || kill -KILL "$pid") & }
	;;
says-ready-early)
	await() { :; }
	;;
forwards-sigint)
	stop() { kill -INT "$(<"$state/kube-apiserver.pid")"; leaky || end etcd; }
	;;
forgets-apiserver)
	stop() { end etcd; leaky || end kube-apiserver; }
	;;
no-line-end)
	announce() { printf 'starting\rready'; }
	;;
markup)
	announce() { printf '%s\n' '<script>alert(1)</script> ]]> &amp; %s %!' $'\e[31mred\e[0m' ready; }
	;;
invalid-utf8)
	announce() { printf '\xff\xfe\x00\xc3\nready\n'; }
	;;
gigabyte)
	announce() { yes "$(printf %0999d 0)" | head -c 1G; printf '\nready\n'; }
	;;
*)
	echo "no such habit: $habit" >&2
	exit 2
	;;
esac

trap 'trap "" INT TERM; stop 2>/dev/null; rm -rf "$state"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

prepare
spawn etcd --data-dir="$state/etcd" --unsafe-no-fsync
await etcd 'serving client traffic'
spawn kube-apiserver --etcd-servers=http://127.0.0.1:2379 \
	--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
	--service-cluster-ip-range=10.0.0.0/24 --cert-dir="$state/certs" --service-account-issuer=https://example.test \
	--service-account-key-file="$state/certs/apiserver.key" --service-account-signing-key-file="$state/certs/apiserver.key"
await kube-apiserver 'Serving securely'
announce
while :; do sleep 0.1; done
