#!/bin/bash
# A made-up bootstrap with a helper and a daemon. It is sound but for the habits
# and mistakes that its arguments name.
set -eu
has() { [[ " $traits " == *" $1 "* ]]; }
traits=$* state=/var/lib/made-up
stage() { if has no-line-ends; then printf 'stage %s ... ' "$1"; else echo "stage $1"; fi; }
alive() { [[ -s $state/$1.pid && -e /proc/$(<"$state/$1.pid")/exe ]]; }
stop_helper() {
  local group=-
  if has orphaning; then group=; fi
  if alive helper; then kill -KILL -- "$group$(<$state/helper.pid)"; elif has noisy; then echo "error: no helper to stop"; fi
  while alive helper; do sleep 0.01; done
}
detach() {
  set -m
  "${@:2}" </dev/null >/dev/null 2>&1 &
  echo $! >"$state/$1.pid"
  disown
  set +m
}
start_helper() {
  rm -f $state/up
  if has daemonising; then ./helper.sh fork; else detach helper ./helper.sh serve; fi
  until [[ -e $state/up ]]; do sleep 0.01; done
}

mkdir -p $state
if has through-tee; then exec > >(trap '' TERM; exec tee /dev/null); fi
if has through-slow-tee; then exec > >(trap '' TERM; printf -v _ %5000000s; exec tee /dev/null); fi
has no-trap || trap stop_helper EXIT
trap 'exit 143' TERM

stage key
if has new-key || [[ ! -e $state/key ]]; then
  head -c 16 /dev/urandom >$state/key.partial
  mv $state/key.partial $state/key
fi
if has flooding; then head -c 16M /dev/zero; echo; fi

stage helper
stop_helper
if [[ ! -e $state/signed ]]; then start_helper; elif has brief-restart; then ./helper.sh serve briefly; fi
if has naming; then ./helper.sh status; ls helper.sh >/dev/null; fi

stage sign
if [[ ! -e $state/signed ]]; then
  if has early-marker; then : >$state/signed; fi
  cp $state/key $state/certificate
  : >$state/signed
fi

stage daemon
stop_helper
if has restarting && alive daemon; then kill -KILL "$(<$state/daemon.pid)"; : >$state/daemon.pid; fi
if has doubling || ! alive daemon; then
  if has respawning; then
    detach daemon bash -c 'while :; do sleep 0.05; done'
  else
    detach daemon bash -c 'exec -a "$0" sleep infinity' $'odd) (na\nme\xff'
  fi
fi

stage finish
if has fails-when-done-twice && [[ -e $state/done ]]; then exit 3; fi
: >>$state/done
cat $state/certificate >/dev/null
