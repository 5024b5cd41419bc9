#!/usr/bin/env bats
# A QEMU that is not the system's, as Nix, conda or a build of one's own would install it.

load helpers

# install_qemu PREFIX: a copy of the system's, which finds its firmware and modules beside itself.
# Its programs are scripts that need the user's HOME, and that note each start in ~/started.
install_qemu() {
	local real file name

	real=$(realpath "$(command -v qemu-system-x86_64)")
	install -D "$real" "$1/bin/.qemu-wrapped"
	while read -r file; do
		file=$(realpath --no-symlinks "$file")
		install -D "$file" "$1/${file#/usr/}"
	done < <(find /usr/lib*/ -maxdepth 3 -path '*/qemu/accel-tcg-x86_64.so'
		"$real" -L help | xargs -I{} find -L {} -maxdepth 1 -type f -name '*.bin' 2>/dev/null)
	ln -s "$(command -v qemu-img)" "$1/bin/.img-wrapped"
	for name in qemu:qemu-system-x86_64 img:qemu-img; do
		printf '#!/bin/sh -eu\necho %s >>"$%s/started"\nexec "%s" "$@"\n' \
			"${name#*:}" HOME "$1/bin/.${name%:*}-wrapped" >"$1/bin/${name#*:}"
		chmod +x "$1/bin/${name#*:}"
	done
}

@test "PATH's QEMU runs the VM, and its sandbox gains nothing else from that prefix" {
	local prefix=$HOME/.local qemu

	install_qemu "$prefix"
	echo private | tee "$prefix"/{bin/other,share/qemu/notes,share/keyring} >/dev/null
	PATH=$prefix/bin:$PATH start_task t
	assert_equal "$(in_task t 'cat README')" 'read me'
	assert_equal "$(sort -u ~/started | xargs)" 'qemu-img qemu-system-x86_64'

	qemu=/proc/$(task_field t .pids.qemu)
	[[ $qemu/exe -ef $prefix/bin/.qemu-wrapped ]]
	cd "$qemu/root$HOME"
	assert_contains "$(find . -type f)" /bios-microvm.bin
	assert_equal "$(find . -type f ! -name '*.bin' ! -name '*.so')" ./.local/bin/.qemu-wrapped
}
