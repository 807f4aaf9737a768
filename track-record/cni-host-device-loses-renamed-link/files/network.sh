#!/bin/bash
# Calls the plugins as a container runtime does.
set -eu
. ./cni.sh

device='"device": "card"'

case $1 in
setup)
	# The first namespace leaves a mount on /run/netns.
	ip netns add first
	ip netns delete first
	# One end of a pair stands for a network card.
	ip link add card index 4242 type veth peer name wire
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
