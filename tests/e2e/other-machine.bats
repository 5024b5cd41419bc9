#!/usr/bin/env bats
# Tasks on another machine, which is a real sshd: launching, and the commands that boot or change one.
# shellcheck disable=SC2016 # for the guest's shell

load helpers
load other-machine

@test "a task runs on another machine, with its streams and its status" {
	make_machine box
	run -3 --separate-stderr run_vm --on box --name t -- sh -c 'cat README -; exit 3' <<<piped
	assert_equal "$output" $'read me\npiped'
	assert_equal "$(task_field t '"\(.machine) \(.state)"')" 'box exited'
}
