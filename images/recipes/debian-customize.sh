#!/usr/bin/env bash
# mmdebstrap's last hook: gives the tree in $1 its kernel modules and its user.
# Leaves the rest of the kernel's package in ./kernel.
set -euo pipefail

tree=$1
export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG

# Unpacked, not installed: the package would bring udev and an initramfs generator with it.
add_kernel() {
	local package modules

	package=$(apt-cache depends linux-image-cloud-amd64 |
		sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
	install -d -o _apt download
	env --chdir=download apt-get -qq download "${package:?the mirror has no cloud kernel}"
	dpkg-deb --extract download/*.deb kernel
	modules=(kernel/usr/lib/modules/*)
	# Plain modules load sooner, and with the modprobe of any imported image.
	find "${modules[0]}" -name '*.ko.xz' -print0 | xargs -0 -r -n 100 -P "$(nproc)" xz --decompress
	mkdir -p "$tree/lib/modules"
	mv "${modules[0]}" "$tree/lib/modules/"
	chroot "$tree" depmod "${modules[0]##*/}"
}

add_user() {
	local rules=$tree/etc/sudoers.d/$GUEST_USER

	chroot "$tree" groupadd --gid "$GUEST_GID" "$GUEST_USER"
	chroot "$tree" useradd --uid "$GUEST_UID" --gid "$GUEST_GID" --create-home \
		--shell /bin/bash "$GUEST_USER"
	# The guest has no name server to ask for its own full name.
	printf '%s\n' 'Defaults !fqdn' "$GUEST_USER ALL=(ALL:ALL) NOPASSWD: ALL" >"$rules"
	chmod 0440 "$rules"
}

add_kernel
add_user
mkdir "$tree/shares"
