#!/usr/bin/env bats
# What CI runs on newer compilers, libraries, git, QEMU and libvirt than Debian 12's.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers
load fresh

@test "on Debian 13 all compiles with no warning, and the main job works" {
	make_root trixie
	clone_into_root
	copy_image_into_root
	in_root 'cd vmrun
		scripts/install-packages build run
		sudo apt-get install --yes --no-install-recommends libcmocka-dev
		scripts/build build -DBUILD_TESTING=ON -DVMRUN_WERROR=ON'

	run -0 in_root 'vmrun/scripts/demo vmrun/build/bin/vmrun'
	assert_contains "$output" 'Demo User: Greet the reader'
	assert_contains "$output" '==> Done.'
	assert_lacks output 'building the default image'
}
