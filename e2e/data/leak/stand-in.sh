#!/bin/bash
# Stands in for etcd or kube-apiserver in a launcher's $KUBEBUILDER_ASSETS. It
# notes each start, applies the fault, and becomes the real program. Unless it
# wraps that, it starts no process, which could be mistaken for the launcher's.
state=@STATE@ name=@NAME@ behaviour=@BEHAVIOUR@

for argument; do
	case $argument in
	# Asking a program about itself is no start.
	-h | --help | --version | --version=*) exec -a "$0" "$state/real/$name" "$@" ;;
	esac
done

# A script's background job begins with SIGINT ignored. The real programs undo
# that, and bash cannot.
if [ -z "${AFTERMATH_STAND_IN-}" ]; then
	AFTERMATH_STAND_IN=1 exec /usr/bin/env --default-signal=INT "$0" "$@"
fi
unset AFTERMATH_STAND_IN
echo "$name" >>"$state/starts"

# etcd purges old files every 30 s, and dies if its folder is gone. That would
# clear up after a launcher that removes the folder and forgets the process.
# It refuses a setting that is both a flag and a variable.
if [ "$name" = etcd ]; then
	[[ $* == *-max-snapshots* ]] || export ETCD_MAX_SNAPSHOTS=0
	[[ $* == *-max-wals* ]] || export ETCD_MAX_WALS=0
fi

case $behaviour in
exits)
	set -- --flag-that-does-not-exist "$@"
	;;
wraps)
	# It passes no signal on, and waits for the program.
	trap : INT TERM
	(exec -a "$0" "$state/real/$name" "$@")
	exit
	;;
stalls)
	# Nobody writes to the pipe, so reading it is a sleep.
	until [ -e "$state/go-on" ]; do read -r -t 0.1 <>"$state/idle"; done
	;;
esac
exec -a "$0" "$state/real/$name" "$@"
