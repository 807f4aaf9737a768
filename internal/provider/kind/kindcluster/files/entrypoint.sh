#!/bin/bash
# Runs before kind's own entry point, at each boot of a node or scratch machine.
set -euo pipefail

# The machine shares its kernel with the host. systemd and kubelet write these
# settings if they can, and kubelet does not start if it cannot. So they become
# read-only, and kubelet is shown the values that it wants.
for part in kernel vm fs; do
	mount --bind -o ro "/proc/sys/$part" "/proc/sys/$part"
done
mkdir /run/sysctl
show() {
	echo "$2" >"/run/sysctl/${1##*/}"
	mount --bind -o ro "/run/sysctl/${1##*/}" "/proc/sys/$1"
}
show vm/overcommit_memory 1
show vm/panic_on_oom 0
show kernel/panic 10
show kernel/panic_on_oops 1
show kernel/keys/root_maxkeys 1000000
show kernel/keys/root_maxbytes 25000000

# A privileged container gets nodes for the host's devices. These are the ones
# that an init system opens unasked.
rm -f /dev/{tty[0-9]*,ttyS*,hvc*,vcs*,watchdog*,rtc*}

# A real machine has another boot ID at each boot, and keeps its machine ID.
# systemd takes the latter from container_uuid.
show kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
[[ -e /kind/product_uuid ]] || cat /proc/sys/kernel/random/uuid >/kind/product_uuid
container_uuid=$(</kind/product_uuid)
export container_uuid

# No spec sends traffic between nodes, so a pod network needs no daemon.
network=/etc/cni/net.d/10-aftermath.conflist
if [[ ! -e $network ]]; then
	read -r address _ < <(getent ahostsv4 "$HOSTNAME")
	mkdir -p "${network%/*}"
	cat >"$network" <<-JSON
		{"cniVersion": "1.0.0", "name": "aftermath", "plugins": [{"type": "ptp", "ipam":
		  {"type": "host-local", "ranges": [[{"subnet": "10.244.${address##*.}.0/24"}]], "routes": [{"dst": "0.0.0.0/0"}]}}]}
	JSON
fi

# kind looks this name up, which takes 5 s where DNS does not answer. Given a
# loopback address it uses the gateway, as it does on any Linux host.
echo '127.0.0.1 host.docker.internal' >>/etc/hosts

exec /usr/local/bin/entrypoint /sbin/init
