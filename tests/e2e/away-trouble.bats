#!/usr/bin/env bats
# Another machine that goes silent, stalls, or runs out of disk.
# shellcheck disable=SC2016,SC2154 # the agent's shell expands these; the helpers set variables

load helpers
load other-machine
load away-task

# run_silenced COMMAND...: the link carries its first megabyte, and then nothing.
run_silenced() {
	local relay

	relay=$(machine_dir far)/relay
	mkdir -p "$relay"
	printf '#!/bin/sh\nexec %s %s %s\n' "$source_dir/tests/tools/cut-link" "$relay" \
		"$(machine_dir far)/connect" >"$(machine_dir far)/wire"
	hang_up
	touch "$relay/silent"
	echo 'down 1000000' >"$relay/plan"
	run "$@"
	assert_contains "$output" 'hanging up on far, which has been silent for 8 s'
	assert_contains "$output" 'far is unreachable'
	hang_up
}

@test "a link that goes silent under fetch, review or discard is given up, and nothing is lost" {
	make_far
	begin_away t
	deliver t a
	vmrun review t >/dev/null
	as_agent t 'head -c 2M /dev/urandom >large'
	deliver t b
	head -c 2M /dev/zero >"$(machine_state far)/tasks/t/console.log"

	run_silenced -1 vmrun fetch t
	run_silenced -0 vmrun review --stat t
	assert_contains "$output" 'which may be old'
	vmrun fetch t
	assert_all_is_here t
	run_silenced -1 vmrun discard t
	assert_equal "$(there task_field t .state)" exited

	# A machine that is only busy still has a pulse.
	flock "$(machine_state far)/tasks/t" sh -c 'touch ../locked; sleep 12' 3>&- &
	eventually 10 test -e ../locked
	vmrun discard t
	assert_nothing_left_there
	assert_equal "$(stat -c %s "$state_dir/tasks/t/console.log")" $((2 << 20))
}

@test "a machine that trickles cannot keep review from the work that is here" {
	make_far
	begin_away t
	deliver t a
	vmrun review t >/dev/null
	take_over branches 'printf 0fff >&3; while printf 0 >&3; do sleep 1; done'
	run -0 vmrun review --stat t
	assert_contains "$output" 'hanging up on far, which answers too slowly'
	assert_contains "$output" 'which may be old'
}

on_disk_of_box() {
	nsenter --target "$(machine_pid box)" --user --mount --preserve-credentials "$@"
}

@test "a full disk there is named at a launch and for a running task, whose work still comes here" {
	local advice="discard tasks, and then run 'vmrun gc --on" disk

	make_machine box
	disk=$(machine_dir box)/home/.local/state
	mkdir -p "$disk"
	on_disk_of_box mount -t tmpfs -o size=96m small "$disk"
	for free in 0 64K 1M; do
		on_disk_of_box sh -c 'cat /dev/zero >"$0"; truncate -s "-$1" "$0"' "$disk/fill" "$free" ||
			true
		run -125 run_vm --on box --name t -- true
		assert_contains "$output" 'is full'
		assert_contains "$output" "$advice"
		run vmrun discard --force --purge t
	done
	on_disk_of_box rm "$disk/fill"

	run -125 run_vm --on box --name t -- sh -c 'echo early >a; git add a; git commit -qm a; git push -q
		head -c 200M /dev/zero | tr "\0" x >~/big; sync' </dev/null
	assert_contains "$output" 'the disk of box is full'
	assert_contains "$output" "$advice box'"
	run -0 vmrun ls
	assert_contains "$output" 'the disk of box is full'
	vmrun fetch t
	assert_equal "$(git show vmrun/t/work:a)" early
	run -1 vmrun discard t
	vmrun discard --force t
	assert_silent on_disk_of_box find "$disk" -path '*/tasks/*'
}
