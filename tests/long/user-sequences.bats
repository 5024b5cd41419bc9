#!/usr/bin/env bats
# Many more of the random sequences that the unit test runs a few of. It boots no VM.
#
#   VMRUN_TEST_SEQUENCES   how many (1000)
# shellcheck disable=SC2154 # the helpers set variables

load ../e2e/helpers

@test "whatever a user does with tasks, only --force loses work" {
	# In memory, since most of the time would otherwise go to syncs.
	TMPDIR=/dev/shm VMRUN_TEST_SEQUENCES=${VMRUN_TEST_SEQUENCES:-1000} \
		"$build_dir/tests/unit/unit-cli-commands-sequences"
}
