#!/usr/bin/env bats
# What a newcomer does, on each Debian that vmrun is for.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers
load ../e2e/examples
load fresh

# root_example PAGE N [SED-SCRIPT]: in the clone.
root_example() {
	in_root "cd vmrun; $(example "$1" "$2" | sed "${3-}")"
}

# The whole page, with the picking done by script, and the README's transcript after it.
try_first_task() {
	local page

	page=$(for n in 1 2 3 4 5 7; do example first-task "$n"; done && example README 2)
	# shellcheck disable=SC2016 # for sed
	run -0 in_root "$(sed -n -e '/^vmrun doctor$/p' -e '/intruder$/s/$/ || true/' \
		-e '/^\$ git log/i echo "commits: [{message: Add a greeting, files: [greeting]}]" |' \
		-e '/^\$ git log/i vmrun pick draft --branch greeting --plan -' \
		-e 's/^\$ //p' <<<"$page")"
	assert_contains "$output" 'a VM boots, reads a share and pushes'
	assert_contains "$output" 'Read-only file system'
	assert_contains "$output" 'Makefile  install or build'
	assert_equal "$(in_root 'git -C scratch show greeting:greeting hi:hi.txt')" $'hi\nhi'
}

# Installs from the clone in both ways, keeps the package for try_package, and removes the clone.
try_installing() {
	root_example install 2
	root_example install 1
	cp "$home"/vmrun/build/vmrun_*.deb "$BATS_FILE_TMPDIR/${root##*/}.deb"
	in_root 'sudo apt-get remove --yes vmrun; rm -rf vmrun'
	assert_equal "$(in_root 'command -v vmrun')" /home/newcomer/.local/bin/vmrun
	try_first_task
}

# try_package SUITE: the one that was built on that Debian, alone in another root.
try_package() {
	make_root "$1"
	cp "$BATS_FILE_TMPDIR/$1.deb" "$root/tmp/vmrun.deb"
	in_root 'sudo apt-get update; sudo apt-get install --yes --no-install-recommends apparmor /tmp/vmrun.deb'
	try_first_task
	in_root 'cd scratch; vmrun run --name t -- touch file; vmrun rescue --tar ../home.tar t'
	assert_contains "$(tar --list --file "$home/home.tar")" repo/file
}

libvirt_services() {
	find "$root/etc/systemd/system" -path '*.wants/*virt*' -printf '%f\n'
}

@test "Debian 13: both of the README's commands pass, and an installation needs no source" {
	make_root trixie
	clone_into_root
	run -0 root_example README 1
	assert_contains "$output" '==> Done.'
	assert_contains "$output" '100% tests passed'
	try_installing
}

@test "Debian 13: the package alone runs tasks, starts no service, and has its AppArmor profile" {
	try_package trixie
	assert_silent libvirt_services
	assert_equal "$(in_root 'sudo apparmor_parser --names /etc/apparmor.d/vmrun')" vmrun
	in_root 'sudo apparmor_parser --skip-kernel-load --skip-cache /etc/apparmor.d/vmrun
		sudo apt-get remove --yes vmrun; test ! -L /etc/apparmor.d/vmrun'
}

@test "Debian 12: the demo passes, and an installation needs no source" {
	make_root bookworm
	clone_into_root
	run -0 root_example README 1 '/bootstrap test/d'
	assert_contains "$output" '==> Done.'
	try_installing
}

@test "Debian 12: the package alone runs tasks, and starts no service" {
	try_package bookworm
	assert_silent libvirt_services
}

@test "Debian testing: the demo passes" {
	make_root testing
	clone_into_root
	run -0 root_example README 1 '/bootstrap test/d'
	assert_contains "$output" '==> Done.'
}
