#!/usr/bin/env bats
# The work of real VMs on other machines: while they run, after they die, and as they are removed.
# shellcheck disable=SC2016,SC2154 # for the guest's shell; the helpers set variables

load helpers
load other-machine
load away-task

# supervisor_on MACHINE: of its only task.
supervisor_on() {
	supervisors_with " $(machine_state "$1") "
}

@test "a running guest's work is reviewed, passed to another machine and rescued" {
	make_repo ../lib
	git -c protocol.file.allow=always submodule -q add ../lib
	git lfs install --local
	git lfs track '*.bin'
	echo first >large.bin
	git add . && git commit -qm 'Add a submodule and a large file'
	make_far
	make_machine other
	echo mine >dirty
	start_task t --on far --dirty
	assert_equal "$(task_field t .unfetched)" false

	in_task t 'echo draft >draft; echo second >large.bin
		echo inner >lib/inner; git -C lib add inner; git -C lib commit -qm Inner'
	assert_equal "$(task_field t .unsaved)" true
	run -0 vmrun review t
	assert_contains "$output" +draft
	assert_contains "$output" +inner
	assert_equal "$(bare show t/latest:large.bin)" second
	assert_all_is_here t

	in_task t 'echo later >later'
	run -0 --separate-stderr run_vm --on other --from t --name heir --rm -- \
		sh -c 'cat later lib/inner large.bin; echo more >more' </dev/null
	assert_equal "$output" $'later\ninner\nsecond'
	assert_equal "$(task_field heir .state)" discarded
	assert_equal "$(bare show heir/latest:more)" more
	assert_silent find "$(machine_state other)" -path '*/tasks/*'

	in_task t 'echo last >last; echo cache >~/.cached; sync'
	kill -KILL "$(supervisor_on far)"
	run ! vmrun wait t
	assert_equal "$(task_field t '"\(.state) \(.unsaved)"')" 'crashed true'
	vmrun rescue --tar ../home.tar t
	assert_equal "$(tar -xOf ../home.tar agent/.cached agent/repo/last | sort)" $'cache\nlast'
	run -0 vmrun discard t
	assert_contains "$output" 'saving the work on the disk of task t first'
	assert_equal "$(bare show t/latest:last)" last
	assert_contains "$(vmrun logs --events t)" '"rescue"'
	assert_nothing_left_there
	assert_silent supervisor_on far
	eventually 10 has_no_master
}

@test "discard --force kills a VM there that does not stop, and a fork that did nothing leaves nothing" {
	make_far
	start_task t --on far
	in_task t 'echo work >work; git add work; git commit -qm Work; git push -q origin HEAD:pushed'
	vmrun stop t
	vmrun fork t --name twin -- true </dev/null
	vmrun discard twin
	assert_equal "$(vmrun ls --all --json | jq -r '.[].name')" t

	vmrun resume -d t -- sleep infinity </dev/null
	kill -STOP "$(ps -o pid=,comm= -p "$(descendants "$(supervisor_on far)" | xargs)" |
		awk '$2 ~ /^qemu/ { print $1 }')"
	run -1 vmrun discard --purge t
	assert_contains "$output" 'exists nowhere else'
	vmrun discard --purge --force t
	assert_nothing_left_there
	assert_silent supervisor_on far
	eventually 10 has_no_master
	assert_nothing_left
}
