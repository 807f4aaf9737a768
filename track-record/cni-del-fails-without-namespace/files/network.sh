#!/bin/bash
# Calls the plugins as a container runtime does.
set -eu
. ./cni.sh

ipam='"ipam": {"type": "host-local", "subnet": "10.99.0.0/24"}'

case $1 in
setup)
	# The first namespace leaves a mount on /run/netns.
	ip netns add first
	ip netns delete first
	echo 1 >/proc/sys/net/ipv4/ip_forward
	;;
add)
	ip netns add pod
	plugin ADD ptp "$ipam"
	;;
del)
	ip netns delete pod
	plugin DEL ptp "$ipam"
	;;
esac
