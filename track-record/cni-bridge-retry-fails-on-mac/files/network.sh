#!/bin/bash
# Calls the plugins as a container runtime does.
set -eu
. ./cni.sh

ipam='"ipam": {"type": "host-local", "subnet": "10.99.0.0/24"}'
bridge='"bridge": "example0", "isGateway": true, '$ipam

case $1 in
setup)
	# The first namespace leaves a mount on /run/netns.
	ip netns add first
	ip netns delete first
	;;
add)
	ip netns add pod
	plugin ADD bridge "$bridge"
	;;
del)
	plugin DEL bridge "$bridge"
	ip netns delete pod
	;;
esac
