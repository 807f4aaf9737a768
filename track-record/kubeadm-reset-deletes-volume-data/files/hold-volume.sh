#!/bin/sh
# Mounts a volume in kubelet's folder, and keeps it busy.
set -eu
mkdir -p /srv/tenant /var/lib/kubelet/volume
touch /srv/witness
echo precious >/srv/tenant/table
mount --bind /srv/tenant /var/lib/kubelet/volume
cd /var/lib/kubelet/volume
setsid --fork sleep infinity >/dev/null 2>&1
