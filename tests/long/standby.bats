#!/usr/bin/env bats
# How standby VMs come and go by themselves.
# shellcheck disable=SC2154 # bats sets variables

load ../e2e/helpers
load ../e2e/images
load ../e2e/standby

@test "the setting fills the pool in the background; a VM expires, and gives way to image rm" {
	use_own_images
	mkdir -p ~/.config/vmrun
	printf 'standby: 1\nhide: [notes]\n' >~/.config/vmrun/config.yaml
	echo private >notes
	(cd / && run -1 standby 1 && assert_contains "$output" 'one checkout only')
	standby 1
	# The substitution would not end if the next VM held its pipe.
	said=$(VMRUN_STANDBY_IDLE=1s run_vm --name t -- ls /shares/project 2>&1)
	assert_equal "$(grep -v ^vmrun: <<<"$said")" README
	was_claimed t
	assert_equal "$(pool length)" 1
	vmrun discard --purge --force t
	eventually 120 pool_is ''
	eventually 30 assert_nothing_left

	standby 1
	vmrun image rm default
	assert_nothing_left
}
