#!/usr/bin/env bash
# Makes the default image's file system. vmrun-image runs it as root and PID 1 of new namespaces.
#
# Takes:  BUILD_SOURCES and GUEST_SOURCES, apt's sources with and without credentials;
#         SUITE; and GUEST_USER, GUEST_UID and GUEST_GID.
# Leaves: root (ext4), vmlinuz and modules/ in the current folder.
set -euo pipefail
umask 022

packages=(
	bash ca-certificates curl git sudo
	iproute2 kmod less make nano netbase procps
	kitty-terminfo ncurses-term
)

# The tree is built in memory, so that no credential and no file of a subordinate user can outlast
# the build, and under a path that apt can both reach and quote. Nothing here needs the host's
# package cache, which this covers in our namespace only.
scratch=/var/cache/apt
tree=$scratch/tree

# How the host's apt reaches its mirrors: proxies, certificates, logins and date checks.
host_apt_settings() {
	local netrc='' netrc_parts=''

	apt-config dump --no-empty Acquire::{http,https,ftp,Retries,ForceIPv4,ForceIPv6} \
		Acquire::{Check-Date,Check-Valid-Until,Max-FutureTime}
	eval "$(apt-config shell netrc Dir::Etc::netrc/f netrc_parts Dir::Etc::netrcparts/d)"
	printf 'Dir::Etc::netrc "%s";\nDir::Etc::netrcparts "%s";\n' "$netrc" "$netrc_parts"
}

install_debian() {
	local recipes
	recipes=$(dirname "$0")

	host_apt_settings >"$scratch/apt.conf"
	cp "$recipes/debian-customize.sh" "$scratch/customize"
	# mmdebstrap must be able to find its way back to the folder that it starts in.
	env --chdir="$scratch" mmdebstrap --mode=root --variant=minbase --architectures=amd64 \
		--include="${packages[*]}" \
		--keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
		--aptopt="$scratch/apt.conf" \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-include=/usr/share/doc/*/copyright' \
		--dpkgopt='path-exclude=/usr/share/info/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*/*' \
		--dpkgopt='path-exclude=/usr/share/man/*/*' \
		--customize-hook="$scratch/customize" \
		"$SUITE" "$tree" - <<<"$BUILD_SOURCES"
}

forget_host() {
	rm -f "$tree"/etc/apt/apt.conf.d/99mmdebstrap "$tree"/etc/apt/sources.list.d/*
	printf '%s' "$GUEST_SOURCES" >"$tree/etc/apt/sources.list"
	: >"$tree/etc/resolv.conf"
	echo vmrun >"$tree/etc/hostname"
	printf '%s\tlocalhost\n' 127.0.0.1 ::1 >"$tree/etc/hosts"
	# Only real root can make device nodes. The guest mounts its own, so both builds go without.
	find "$tree/dev" "$tree/run" "$tree/tmp" -mindepth 1 -delete
	find "$tree/var/log" -type f -delete
}

# Each task grows this file system, which inherits the journal and the inodes per group. With
# meta_bg there is no limit to the growth, and large flex groups make it take fewer steps.
make_disk() {
	local features=has_journal,extent,huge_file,large_file,64bit,dir_index,dir_nlink,filetype
	features+=,ext_attr,extra_isize,sparse_super,flex_bg,meta_bg,metadata_csum
	local group_mib=128 journal_mib=64 spare_mib=128 used_mib groups

	echo 'I: making the disk'
	used_mib=$(du -sm "$tree" | cut -f1)
	groups=$(((used_mib + journal_mib + spare_mib) / group_mib + 1))
	truncate --size="$((groups * group_mib))M" root
	mke2fs -q -t ext4 -T default -O "none,$features" -b 4096 -I 256 -i 16384 -G 64 -m 1 \
		-J "size=$journal_mib" -E lazy_itable_init=1,lazy_journal_init=1,root_owner=0:0 \
		-L vmrun -d "$tree" root
}

mount -t tmpfs -o mode=0755,size=2g vmrun-image "$scratch"
install_debian
forget_host
make_disk
cp "$scratch"/kernel/boot/vmlinuz-* vmlinuz
cp -r "$tree"/lib/modules/* modules
