#!/usr/bin/env bats
# A boot that can hang does so mostly on a busy host.
#
#   VMRUN_TEST_BOOTS   how many boots (50)
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers

teardown() {
	((${#spinners[@]} == 0)) || kill "${spinners[@]}"
	end_all_tasks
}

# One loop for each core. Each ends by itself if the test is killed.
occupy_cores() {
	local test_pid=$BASHPID

	for _ in $(seq "$(nproc)"); do
		# shellcheck disable=SC2016 # for the loop's shell
		sh -c 'while kill -0 "$1"; do :; done' spin "$test_pid" >/dev/null 2>&1 3>&- &
		spinners+=($!)
	done
}

@test "boots with the default settings succeed, one after another, while every core is busy" {
	boots=${VMRUN_TEST_BOOTS:-50}
	[[ $boots =~ ^[1-9][0-9]*$ ]] || fail "VMRUN_TEST_BOOTS must be 1 or more, not '$boots'"
	vmrun image build >/dev/null
	occupy_cores

	for ((boot = 1; boot <= boots; boot++)); do
		began=$SECONDS
		run -0 --separate-stderr vmrun run --rm --timeout "$vm_timeout_s" -- echo "$boot"
		assert_equal "$output" "$boot"
		echo "# boot $boot of $boots: $((SECONDS - began)) s" >&3
	done
	for pid in "${spinners[@]}"; do
		is_alive "$pid"
	done
	assert_nothing_left
}
