#!/bin/bash
# The helper of the made-up bootstrap.
state=/var/lib/made-up
serve() { sleep 1000 & : >$state/up; wait; }
case $* in
serve) serve ;;
fork) set -m; serve </dev/null >/dev/null 2>&1 & echo $! >$state/helper.pid ;;
esac
