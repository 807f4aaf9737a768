#!/bin/bash
# Calls the plugins as a container runtime does.
set -eu
. ./cni.sh

ipam='"ipam": {"type": "host-local", "subnet": "10.99.0.0/24"}'
device='"device": "card", '$ipam

case $1 in
setup)
	set_up_card
	;;
add)
	# A DEL that fails keeps the lease too, but that is another fault.
	[ ! -e /run/del-failed ]
	ip netns add pod
	plugin ADD host-device "$device"
	# The pod has run long enough for its lease to reach the disk.
	sync --file-system /var/lib/cni
	;;
del)
	mountpoint -q "$CNI_NETNS" || CNI_NETNS=
	plugin DEL host-device "$device" || touch /run/del-failed
	[ ! -e /run/netns/pod ] || ip netns delete pod
	;;
esac
