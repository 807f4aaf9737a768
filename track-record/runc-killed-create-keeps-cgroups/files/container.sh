#!/bin/bash
set -eu

case $1 in
setup)
	# The container borrows the machine's programs.
	mkdir -p rootfs/{proc,dev,usr} /run/runc
	ln -sfn usr/lib rootfs/lib
	ln -sfn usr/lib64 rootfs/lib64
	;;
create)
	# Making a cgroup is no step, so the hook in config.json supplies one just after.
	bin/runc create sleeper >/dev/null
	;;
delete)
	bin/runc delete --force sleeper
	rm -rf /run/hook-ran
	;;
esac
