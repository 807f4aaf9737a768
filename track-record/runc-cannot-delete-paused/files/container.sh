#!/bin/bash
set -eu

case $1 in
setup)
	# The container borrows the machine's programs.
	mkdir -p rootfs/{proc,dev,usr} /run/runc
	ln -sfn usr/lib rootfs/lib
	ln -sfn usr/lib64 rootfs/lib64
	;;
run)
	bin/runc run --detach sleeper >/dev/null
	;;
delete)
	bin/runc pause sleeper
	if ! bin/runc delete --force sleeper; then
		# A frozen process would keep the machine from ending.
		bin/runc resume sleeper
		exit 1
	fi
	;;
esac
