#!/usr/bin/env bash
# system.sh WORK OUTPUT: writes a tar file of a small system that boots with systemd.
# Packages are unpacked and their scripts never run, so this needs no root and no chroot.
set -euo pipefail
umask 022
work=$1 output=$2 root=$1/root

packages=(
	base-files base-passwd bash coreutils curl dash debianutils diffutils dpkg findutils grep gzip hostname
	iproute2 ipset iptables libc-bin libseccomp2 mawk mount nftables procps sed systemd tar util-linux
)

mkdir -p "$work"/{lists/partial,archives/partial} "$root"/usr/{bin,sbin,lib,lib64}
ln -s usr/{bin,sbin,lib,lib64} "$root"

# With an empty status, apt takes nothing for installed.
apt=(apt-get -qq -o Debug::NoLocking=1 -o Acquire::Languages=none -o Dir::State::status=/dev/null
	-o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work" -o "Dir::Cache::archives=$work/archives")
"${apt[@]}" update || true # A broken third-party source need not fail the download.
"${apt[@]}" install --download-only --no-install-recommends "${packages[@]}" >/dev/null
for package in "$work"/archives/*.deb; do
	dpkg-deb --fsys-tarfile "$package" |
		tar -xp --keep-directory-symlink -C "$root" --exclude='./usr/share/'{locale,man,info,perl}
done

# What the packages' scripts would have done, as far as a node needs it.
cd "$root"
cp usr/share/base-passwd/passwd.master etc/passwd
cp usr/share/base-passwd/group.master etc/group
cp usr/share/libc-bin/nsswitch.conf etc/
mkdir -p etc/alternatives var/lib/dpkg/alternatives mnt opt usr/local/{bin,sbin}
rm -rf var/run var/lock
ln -s /run var/run
ln -s /run/lock var/lock
ln -s /usr/lib/systemd/systemd usr/sbin/init
ln -sf mawk usr/bin/awk
[[ -e usr/bin/which ]] || ln -s which.debianutils usr/bin/which
for tool in iptables ip6tables; do
	for kind in legacy nft; do
		update-alternatives --quiet --root "$root" --install "/usr/sbin/$tool" "$tool" "/usr/sbin/$tool-$kind" 1 \
			--slave "/usr/sbin/$tool-save" "$tool-save" "/usr/sbin/$tool-$kind-save" \
			--slave "/usr/sbin/$tool-restore" "$tool-restore" "/usr/sbin/$tool-$kind-restore"
	done
done
rm -f var/log/alternatives.log

# A node is privileged, so most of systemd's own units would act on the host:
# its sysctls, modules, terminals and clock. Only the journal stays.
find usr/lib/systemd/system -path '*.target.wants/*' ! -name 'systemd-journald.*' ! -name 'systemd-journald-dev-log.socket' -delete
rm -f usr/lib/systemd/system-generators/*
printf 'ReadKMsg=no\nAudit=\n' >>etc/systemd/journald.conf

tar -cf "$output" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner .
