# PID 1 of a scratch pod, in new cgroup and network namespaces. It does what
# Docker does for a kind node, shields the real node, and boots the image.
# The kubelet expands a dollar sign before a parenthesis only if it names a
# variable of the pod, but it halves a doubled one: write none.
set -euo pipefail
keep_images=$1

mount -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs -o mode=1777 tmpfs /tmp

# /dev is the pod's own copy of the node's. An init system opens these unasked.
rm -f /dev/{tty[0-9]*,ttyS*,hvc*,vcs*,watchdog*,rtc*}

# The sysctl guard. Only net is namespaced. A kubelet finds the six values that
# it wants, and so writes none.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
mkdir /run/sysctl-guard
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  name=${setting%=*}
  echo "${setting#*=}" >"/run/sysctl-guard/${name##*/}"
  mount --bind "/run/sysctl-guard/${name##*/}" "/proc/sys/$name"
done

# A privileged pod may see all of the node's cgroups. Mounted afresh in the new
# namespace, each hierarchy starts at this container.
hierarchies=$(findmnt --noheadings --raw --types cgroup,cgroup2 --output FSTYPE,TARGET,FS-OPTIONS)
umount --lazy /sys # Covered mounts would still be listed, and the kubelet takes the first.
mount -t sysfs sysfs /sys
[[ $hierarchies == "cgroup2 /sys/fs/cgroup "* ]] || mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
while read -r type target options; do
  mkdir -p "$target"
  mount -t "$type" -o "$(sed 's/,release_agent=[^,]*//' <<<"$options")" "$type" "$target"
  # Controllers that share a hierarchy are also known by their own names.
  if [[ $target == *,* ]]; then
    for controller in $(tr , ' ' <<<"${target##*/}"); do ln -s "$target" "/sys/fs/cgroup/$controller"; done
  fi
done <<<"$hierarchies"

# The default route ends in a veth pair, so nothing here reaches the cluster.
ip link set lo up
ip link add eth0 type veth peer name nowhere
ip address add 192.0.2.2/24 dev eth0
ip link set nowhere up
ip link set eth0 up
ip route add default via 192.0.2.1
echo 1 >/proc/sys/net/ipv4/ip_forward
printf '127.0.0.1 localhost\n::1 localhost\n192.0.2.2 %s\n' "$HOSTNAME" >/etc/hosts
: >/etc/resolv.conf

# overlayfs cannot be an upper layer, so /var moves to the pod's emptyDir.
skip=()
[[ $keep_images == true ]] || skip=(--exclude ./lib/containerd)
tar -C /var "${skip[@]}" -c . | tar -C /mnt -xp
mount --bind /mnt /var
umount /mnt
chmod 755 /var

# A subject would be blamed for the journal's files and for what timers start.
mkdir -p /etc/systemd/journald.conf.d /opt/aftermath
printf '[Journal]\nStorage=none\nForwardToConsole=yes\nReadKMsg=no\n' >/etc/systemd/journald.conf.d/quiet.conf
ln -sf /dev/null /etc/systemd/system/timers.target

exec env -i container=docker PATH="$PATH" /usr/local/bin/entrypoint /sbin/init
