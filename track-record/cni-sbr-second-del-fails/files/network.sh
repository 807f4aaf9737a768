#!/bin/bash
# Calls the plugins as a container runtime does.
set -eu
. ./cni.sh

ipam='"ipam": {"type": "host-local", "subnet": "10.99.0.0/24"}'
macvlan='"master": "card", '$ipam

case $1 in
setup)
	# The first namespace leaves a mount on /run/netns.
	ip netns add first
	ip netns delete first
	# One end of a pair stands for a network card.
	ip link add card index 4242 type veth peer name wire
	ip link set card up
	ip link set wire up
	;;
add)
	ip netns add pod
	result=$(plugin ADD macvlan "$macvlan")
	plugin ADD sbr "\"prevResult\": $result"
	echo "$result" >/run/pod-result
	;;
del)
	previous="\"prevResult\": $(</run/pod-result)"
	# A runtime may send DEL more than once.
	for _ in 1 2; do
		plugin DEL sbr "$previous"
		plugin DEL macvlan "$macvlan, $previous"
	done
	ip netns delete pod
	rm /run/pod-result
	;;
esac
