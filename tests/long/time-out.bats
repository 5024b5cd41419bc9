#!/usr/bin/env bats
# The time-out is the host's, and holds whatever the guest does.
# shellcheck disable=SC2016,SC2154 # for the guest's shell; the helpers and `run` set variables

load ../e2e/helpers

# A minute for the ending, and the rest for a boot and the time-out itself. A save gets 30 minutes.
# shellcheck disable=SC2034 # the helpers read it
vm_timeout_s=240

@test "a save that is stuck ends with the time-out, nobody waits in silence, and rescue works" {
	run_vm --detach --rm --name t --timeout 60s -- sh -c 'echo precious >a
		git config filter.stuck.clean "sleep 9999"; echo "a filter=stuck" >.gitattributes
		touch /tmp/ready; until [ -e /tmp/go ]; do sleep 1; done' </dev/null
	in_task t 'until [ -e /tmp/ready ]; do sleep 1; done'
	run -1 vmrun pick t --all -m Early --branch early
	assert_contains "$output" 'task t is still saving'
	run -0 vmrun review t
	assert_contains "$output" 'waiting for task t to save'
	assert_contains "$output" 'using an earlier save of task t'
	assert_contains "$output" 'draft    t/latest'

	run -125 vmrun wait t
	assert_contains "$output" 'waiting for task t to save'
	assert_contains "$output" 'its time-out passed'
	assert_equal "$(task_field t '"\(.state) \(.exit_code) \(.unsaved)"')" 'stopped 124 true'
	vmrun rescue t
	assert_equal "$(bare show t/latest:a)" precious
}

@test "the time-out cuts a last save that began before it" {
	run -125 run_vm --name t --timeout 20s -- sh -c 'touch a
		git config filter.stuck.clean "sleep 9999"; echo "a filter=stuck" >.gitattributes' </dev/null
	assert_contains "$output" 'waiting for task t to save'
	assert_contains "$output" 'its time-out passed'
	assert_equal "$(task_field t '"\(.state) \(.exit_code) \(.unsaved)"')" 'exited 0 true'
}

@test "a guest whose memory is full of files ends on time, and its work can be had" {
	run run_vm --name t --timeout 30s -- sh -c 'echo precious >a; sync
		sudo mount -o remount,size=100% /dev/shm
		free_kb=$(sed -n "s/^MemAvailable: *\([0-9]*\) kB/\1/p" /proc/meminfo)
		fallocate -l $((free_kb - 8192))K /dev/shm/most
		n=0; while :; do head -c 256K /dev/zero >/dev/shm/$((n += 1)); done' </dev/null
	assert_equal "$(task_field t .pids.supervisor)" null
	[[ $(task_field t .unsaved) == false ]] || vmrun rescue t
	assert_equal "$(bare show t/latest:a)" precious
}
