#!/bin/bash
# Calls the plugins as a container runtime does.
set -eu
. ./cni.sh

device='"device": "card"'
tuning='"mtu": 1400'

case $1 in
setup)
	set_up_card
	mkdir -p /run/cni/tuning
	;;
add)
	ip netns add pod
	result=$(plugin ADD host-device "$device")
	plugin ADD tuning "$tuning, \"prevResult\": $result"
	;;
del)
	plugin DEL tuning "$tuning"
	plugin DEL host-device "$device"
	ip netns delete pod
	;;
esac
