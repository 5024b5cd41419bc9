#!/usr/bin/env bats
# The guest's apt, through whichever mirror this machine's own is set to use.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers

@test "apt-get fails at once with the hint, and installs once @apt is allowed" {
	start_task t --memory 1G
	run -100 in_task t 'sudo apt-get update --error-on=any'
	assert_contains "$output" 'vmrun allow t '

	vmrun allow t @apt
	assert_equal "$(task_field t '.blocked | length')" 0
	in_task t 'sudo apt-get update --error-on=any'
	vmrun stop t

	# From the record, as `run --allow @apt` has it.
	run -0 vmrun resume t -- sh -c 'sudo apt-get install -y hello && hello' </dev/null
	assert_equal "${lines[-1]}" 'Hello, world!'
}

@test "apt-get installs in a task launched with --allow @apt" {
	run -0 run_vm --rm --memory 1G --allow @apt -- \
		sh -c 'sudo apt-get update && sudo apt-get install -y hello && hello' </dev/null
	assert_equal "${lines[-1]}" 'Hello, world!'
}

@test "package_upgrade upgrades in a layer, which needs no rule and is built once" {
	printf '%s\n' '#cloud-config' 'package_update: true' 'package_upgrade: true' \
		'package_reboot_if_required: true' >../user-data
	run -0 run_vm --rm --memory 1G --disk 8G --user-data ../user-data -- \
		sh -c 'apt-get --simulate dist-upgrade; ls /var/lib/apt/lists' </dev/null
	assert_contains "$output" '0 upgraded, 0 newly installed'
	assert_contains "$output" _Packages

	run -0 run_vm --rm --disk 8G --user-data ../user-data -- echo again </dev/null
	assert_lacks output package_upgrade
}
