#!/usr/bin/env bats
# A QEMU that is not the system's, as Nix, conda or a build of one's own would install it.

load helpers

# wrap SCRIPT COMMAND...: a script that needs the user's HOME, and notes its start in ~/started.
wrap() {
	# shellcheck disable=SC2016 # for the script
	printf '#!/bin/sh -eu\necho %s >>"$HOME/started"\nexec %s "$@"\n' "${1##*/}" "${*:2}" >"$1"
	chmod +x "$1"
}

# install_qemu PREFIX: a copy of the system's, with its firmware and, if that is a module, its emulator.
install_qemu() {
	local dir

	install -D "$(command -v qemu-system-x86_64)" "$1/bin/.qemu-wrapped"
	mkdir -p "$1/share/qemu"
	for dir in $(qemu-system-x86_64 -L help); do
		[[ ! -d $dir ]] || find -L "$dir" -maxdepth 1 -type f -name '*.bin' -exec cp {} "$1/share/qemu" \;
	done
	env --chdir=/usr find lib -maxdepth 3 -name accel-tcg-x86_64.so -exec cp --parents {} "$1" \;
	wrap "$1/bin/qemu-system-x86_64" "$1/bin/.qemu-wrapped" -L "$1/share/qemu"
	wrap "$1/bin/qemu-img" "$(command -v qemu-img)"
}

@test "PATH's QEMU runs the VM, and its sandbox gains nothing else from that prefix" {
	local prefix=$HOME/.local qemu

	install_qemu "$prefix"
	mkdir "$prefix/share/qemu/.bin"
	ln -s uninstalled "$prefix/share/qemu/stale.rom"
	echo private | tee "$prefix"/{bin/other,share/qemu/{notes,.bin/other},share/keyring} >/dev/null
	PATH=$prefix/bin:$PATH start_task t
	assert_equal "$(in_task t 'cat README')" 'read me'
	assert_equal "$(sort -u ~/started | xargs)" 'qemu-img qemu-system-x86_64'

	qemu=/proc/$(task_field t .pids.qemu)
	[[ $qemu/exe -ef $prefix/bin/.qemu-wrapped ]]
	cd "$qemu/root$HOME"
	assert_contains "$(find . -type f)" /bios-microvm.bin
	assert_equal "$(find . -type f ! -name '*.bin' ! -name '*.so')" ./.local/bin/.qemu-wrapped
}
