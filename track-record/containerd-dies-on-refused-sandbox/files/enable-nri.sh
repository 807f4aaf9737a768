#!/bin/sh
# Installs the plugin where containerd starts it by itself.
set -eu
mkdir -p /run/refused
[ ! -e /opt/nri/plugins/10-refuse-once ] || exit 0
install -D refuse-once /opt/nri/plugins/10-refuse-once
sed -i '/io.containerd.nri.v1.nri/{n;s/true/false/}' /etc/containerd/config.toml
systemctl restart containerd
until ctr version >/dev/null 2>&1; do sleep 0.1; done
