#!/usr/bin/env bats
# The link to another machine is cut at 100 random bytes of launch, fetch and discard. After half of
# the cuts, the machine stays out of reach until the command has ended.
#
#   VMRUN_TEST_SEED   of the places (1)
# shellcheck disable=SC2016,SC2154 # the agent's shell expands these; the helpers set variables

load ../e2e/helpers
load ../e2e/other-machine
load ../e2e/away-task

# The last messages of a command are small, and decide the most.
tail_bytes=1200

prepare() {
	RANDOM=${VMRUN_TEST_SEED:-1}
	cuts=0 failures=0
	make_far
	relay=$(machine_dir far)/relay
	mkdir "$relay"
	printf '#!/bin/sh\nexec %s %s %s\n' "$source_dir/tests/tools/cut-link" "$relay" \
		"$(machine_dir far)/connect" >"$(machine_dir far)/wire"
	hang_up
	on_machine far true
	read -r login_up login_down <"$relay/counts"
}

# measure COMMAND...: sets how many bytes it takes, with its login.
measure() {
	hang_up
	"$@" >/dev/null
	read -r total_up total_down <"$relay/counts"
}

# with_cut COMMAND...: runs it, and counts the cut unless the command was over before it. The end of a
# login stands for all of that.
with_cut() {
	local way=up first=$login_up total=$total_up at

	((RANDOM % 2)) || way=down first=$login_down total=$total_down
	first=$((RANDOM % 3 ? first - 500 : total - tail_bytes))
	at=$((first + (RANDOM * 32768 + RANDOM) % (total - first)))
	hang_up
	rm -f "$relay/cut"
	((RANDOM % 2)) || touch "$relay/outage"
	echo "$way $at" >"$relay/plan"
	run "$@"
	echo "$way $at of $total: $status $output"
	was_cut=$([[ -e $relay/cut ]] && echo 1 || echo 0)
	# No later command must reach the place.
	((was_cut)) || hang_up
	rm -f "$relay"/{plan,outage}
	cuts=$((cuts + was_cut)) failures=$((failures + (status != 0)))
	((status == 0 || was_cut)) || fail 'it failed with no cut'
	((status == 0)) || assert_contains "$output" 'far is unreachable'
	eventually 60 ls_shows_all_that_is_there
}

# A cut before the other machine has greeted, or after its last answer, goes unnoticed.
report() {
	echo "# $failures of $cuts cuts made the command fail" >&3
	((failures >= cuts / 3))
}

ls_shows_all_that_is_there() {
	local listed dir

	listed=$(vmrun ls --json | jq -r '.[] | select(.state != "unreachable").name')
	for dir in "$(machine_state far)"/tasks/*; do
		[[ ! -e $dir ]] || grep -qx "${dir##*/}" <<<"$listed" || return
	done
}

# Each kind of ref changes, so that a fetch takes several pushes.
work_on() {
	as_agent "$1" 'head -c 3000 /dev/urandom >file; git add file; git commit -qm passing
		git push -qf origin work; git commit -q --amend -m final; git push -qf origin work; save'
}

is_empty_there() {
	assert_nothing_left_there 2>/dev/null && [[ -z $(supervisors_with " $(machine_state far) ") ]]
}

launch() {
	head -c 3000 /dev/urandom >file
	git add file
	git commit -qm Change
	run_vm --on far --name t --detach -- sh -c 'echo once >>result' </dev/null
}

# Whatever a launch has said, a command that ran has its work brought here.
finish_launch() {
	vmrun wait t
	vmrun discard t
	assert_equal "$(bare show t/latest:result)" once
	vmrun discard --purge --force t
}

@test "a launch that is cut short leaves no task that ls does not show, and can be repeated" {
	prepare
	measure launch
	finish_launch
	while ((cuts < 25)); do
		with_cut launch
		if [[ -e $state_dir/tasks/t ]]; then
			# Only the machine can tell whether the command has started.
			eventually 120 has_settled
			[[ ! -e $(machine_state far)/tasks/t ]] || finish_launch
		fi
		eventually 60 is_empty_there
	done
	launch
	finish_launch
	assert_nothing_left_there
	assert_nothing_left
	report
}

has_settled() {
	[[ $(task_field t .state) != starting ]] && { is_empty_there || [[ $(task_field t .state) != crashed ]]; }
}

@test "a fetch that is cut short takes back nothing, and can be repeated" {
	prepare
	begin_away t
	work_on t
	vmrun fetch t >/dev/null
	work_on t
	measure vmrun fetch t
	while ((cuts < 40)); do
		had=$(bare rev-list --all | sort)
		work_on t
		with_cut vmrun fetch t
		assert_silent comm -23 <(echo "$had") <(bare rev-list --all | sort)
		((status == 0)) || vmrun fetch t >/dev/null
		assert_all_is_here t
		assert_equal "$(git rev-parse vmrun/t/latest)" "$(there bare rev-parse t/latest)"
	done
	bare fsck --no-dangling
	assert_silent find "$state_dir/tasks/t" -name scratch
	report
}

new_task() {
	begin_away t
	work_on t
	head -c 1500 /dev/urandom | base64 >"$(machine_state far)/tasks/t/console.log"
	log=$(<"$(machine_state far)/tasks/t/console.log")
	refs=$(there work_refs t)
}

@test "a discard that is cut short loses no work or log, and can be repeated" {
	prepare
	new_task
	measure vmrun discard t
	while ((cuts < 35)); do
		vmrun discard --purge --force t
		new_task
		with_cut vmrun discard t
		((status == 0)) || vmrun discard t
		assert_equal "$(task_field t .state)" discarded
		assert_equal "$(work_refs t)" "$refs"
		assert_equal "$(vmrun logs --console t)" "$log"
		bare fsck --no-dangling --connectivity-only
		assert_nothing_left_there
		eventually 10 has_no_master
	done
	report
}
