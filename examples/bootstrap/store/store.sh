#!/usr/bin/env bash
# Installs a one-member etcd and puts a first key into it. An install that was
# cut short is undone with "uninstall", and then started over.
set -euo pipefail

home=/var/lib/store

# post PATH JSON: prints etcd's answer.
post() (
  exec 2>/dev/null 3<>/dev/tcp/127.0.0.1/2379
  printf 'POST %s HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s' "$1" "${#2}" "$2" >&3
  cat <&3
)

running() { [[ -s $home/pid && -e /proc/$(<"$home/pid")/exe ]]; }

install() {
  if [[ -e $home ]]; then
    echo "error: $home exists; run '$0 uninstall' first" >&2
    exit 1
  fi

  echo "==> token"
  mkdir "$home"
  head --bytes 16 /dev/urandom | base32 >"$home/token"

  echo "==> etcd"
  token=$(<"$home/token")
  set -m # A process group of its own lets etcd outlive a signal to this script.
  # The PID is noted before etcd starts, so that no crash can leave an etcd that nobody knows of.
  (
    echo "$BASHPID" >"$home/pid"
    exec etcd --data-dir "$home/data" --initial-cluster-token "$token"
  ) </dev/null >"$home/log" 2>&1 &
  set +m
  until [[ $(post /v3/kv/range '{"key": "AA=="}') == *revision* ]]; do
    kill -0 $! 2>/dev/null || { echo "error: etcd has ended; see $home/log" >&2; exit 1; }
    sleep 0.2
  done

  echo "==> first-key"
  [[ $(post /v3/kv/put '{"key": "aGVsbG8=", "value": "d29ybGQ="}') == *revision* ]]
}

uninstall() {
  if running; then
    kill -KILL "$(<"$home/pid")"
  fi
  while running; do sleep 0.1; done
  rm -rf --one-file-system "$home"
}

case ${1-} in
install) install ;;
uninstall) uninstall ;;
check) [[ $(post /v3/kv/range '{"key": "aGVsbG8="}') == *d29ybGQ=* ]] ;;
*)
  echo "usage: $0 install|uninstall|check" >&2
  exit 2
  ;;
esac
