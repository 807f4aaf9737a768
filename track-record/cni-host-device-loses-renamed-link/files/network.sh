#!/bin/bash
# Calls the plugins as a container runtime does.
set -eu
. ./cni.sh

device='"device": "card"'

case $1 in
setup)
	set_up_card
	;;
add)
	ip netns add pod
	plugin ADD host-device "$device"
	ip -netns pod link set eth0 down
	ip -netns pod link set eth0 name lan
	;;
del)
	plugin DEL host-device "$device"
	ip netns delete pod
	;;
esac
