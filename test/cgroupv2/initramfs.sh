#!/bin/sh
# Puts Debian's kernel and an initramfs, still without /init, in the current folder.
# usage: initramfs.sh BUSYBOX
set -eu
busybox=$1

apt-get download "$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ {print $2; exit}')"
dpkg-deb --fsys-tarfile ./*.deb | tar -x --one-top-level=package --wildcards '*/vmlinuz-*' \
	'*/drivers/virtio/*' '*/net/9p/*' '*/fs/9p/*' '*/fs/netfs/*' '*/fs/*cache*' '*/fs/overlayfs/*' \
	'*/drivers/net/veth.*' '*/net/bridge/bridge.*' '*/net/802/*' '*/net/llc/*' \
	'*/netfilter/*' '*/drivers/block/loop.*' '*/kernel/lib/*' '*/kernel/crypto/*'

mkdir -p root/bin root/lib
mv package/boot/vmlinuz-* kernel
mv "$(find package -type d -name modules)" root/lib/
cp "$busybox" root/bin/busybox
(cd root && find . | "$busybox" cpio -o -H newc) >initramfs
rm -r package root ./*.deb
