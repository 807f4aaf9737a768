#!/bin/bash
set -eu

case $1 in
setup)
	mkdir -p /run/cni
	;;
start)
	[ -e /run/cni/dhcp.pid ] || setsid --fork bin/dhcp daemon -pidfile /run/cni/dhcp.pid >/dev/null 2>&1
	;;
stop)
	kill "$(</run/cni/dhcp.pid)"
	;;
esac
