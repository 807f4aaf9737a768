#!/bin/busybox sh
# The guest's first process. The kernel passes on $manager, bare or systemd.
set -eu
/bin/busybox --install -s /bin
mkdir -p /proc /new
mount -t proc proc /proc
depmod
modprobe -a virtio_pci 9pnet_virtio 9p overlay veth bridge loop crc32c_generic nf_tables nft_compat nft_chain_nat nft_nat nft_masq nft_ct nft_reject_inet \
	nf_conntrack_netlink ipt_REJECT ip6t_REJECT xt_nat xt_MASQUERADE xt_comment xt_conntrack xt_addrtype xt_mark xt_multiport xt_tcpudp xt_statistic xt_recent xt_nfacct ip_set

# pivot_root, which every machine needs, does not work from an initramfs.
mount -t tmpfs -o mode=755 root /new
cd /new
mkdir -p usr test cache/aftermath cache/host cache/changes cache/work dev proc sys run tmp var root etc/systemd/system go
share() { mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 "$1" "$2"; }
share usr usr
share test test
share cache cache/host
mount -t overlay -o lowerdir=cache/host,upperdir=cache/changes,workdir=cache/work cache cache/aftermath
# Debian reaches iptables and awk through these.
cp -a test/alternatives etc/
ln -s usr/bin usr/sbin usr/lib usr/lib64 .
# Every program is in the cache, so a call to go is a mistake.
ln -s /bin/false go/go

cat >run-test <<'SCRIPT'
#!/bin/sh
env PATH=/go:/usr/bin:/usr/sbin XDG_CACHE_HOME=/cache AFTERMATH_PROGRAMS=/test/prebuilt AFTERMATH_GUEST="$1" /test/guest.test -test.v -test.run=InGuest
/test/busybox poweroff -f
SCRIPT
chmod +x run-test

echo "Linux $(uname -r) is up; starting the test beneath $manager"
if [ "$manager" = systemd ]; then
	echo 0123456789abcdef0123456789abcdef >etc/machine-id
	cat >etc/systemd/system/test.service <<'UNIT'
[Unit]
DefaultDependencies=no
[Service]
ExecStart=/run-test systemd
StandardOutput=tty
UNIT
	exec switch_root /new /usr/lib/systemd/systemd --unit=test.service
fi
mount -t devtmpfs dev dev
mount -t proc proc proc
mount -t sysfs sys sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
ip link set lo up
exec switch_root /new /run-test bare
