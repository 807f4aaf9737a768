#!/bin/bash
# Calls the plugins as a container runtime does.
set -eu
. ./cni.sh

ipam='"ipam": {"type": "host-local", "subnet": "10.99.0.0/24"}'
bridge='"bridge": "example0", "ipMasq": true, '$ipam

case $1 in
setup)
	# The first namespace leaves a mount on /run/netns.
	ip netns add first
	ip netns delete first
	ip link add example0 up type bridge
	echo 0 >/proc/sys/net/ipv6/conf/example0/accept_ra
	;;
add)
	ip netns add pod
	result=$(plugin ADD bridge "$bridge")
	echo "$result" >/run/pod-result
	;;
del)
	ip netns delete pod
	CNI_NETNS= plugin DEL bridge "$bridge, \"prevResult\": $(</run/pod-result)"
	rm /run/pod-result
	;;
esac
