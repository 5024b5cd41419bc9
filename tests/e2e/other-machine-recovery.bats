#!/usr/bin/env bats
# Launches on another machine that are interrupted or cut off, and the sessions that follow them.
# shellcheck disable=SC2016,SC2154 # for the guest's shell; the helpers set variables

load helpers
load examples
load other-machine
load tell
load windows

small_vm=(--accel "${VMRUN_TEST_ACCEL:-tcg}" --cpus 1 --memory 512M --disk 2G --timeout 300)

teardown() {
	close_windows
	end_machines
	end_all_tasks
}

# launch_in_background ARG...: sets launcher. Its output goes to ../out.
launch_in_background() {
	env --default-signal=INT vmrun run "${small_vm[@]}" --on box "$@" </dev/null &>../out 3>&- &
	launcher=$!
}

launcher_ends_with() {
	local status=0

	wait "$launcher" || status=$?
	assert_equal "$status" "$1"
}

tasks_there() {
	find "$(machine_state box)" -mindepth 2 -maxdepth 2 -path '*/tasks/*' -printf '%f\n'
}

nothing_is_left() {
	[[ -z $(tasks_there) && $(vmrun ls --all --json) == '[]' ]]
}

# User-data that keeps a launch waiting, after the keys have gone and before the command.
write_slow_user_data() {
	printf '#!/bin/sh\necho in user-data >/dev/console; sleep 300\n' >../slow
}

is_in_user_data() {
	grep -qs 'in user-data' "$(machine_state box)/tasks/t/console.log"
}

set_wire() {
	printf '#!/bin/sh\n%s\n' "$1" >"$(machine_dir box)/wire"
}

@test "Ctrl-C leaves nothing of a launch, before the login or long after it" {
	make_machine box
	set_wire "touch $BATS_TEST_TMPDIR/dialled; cat >/dev/null; exit"
	launch_in_background --name t -- true
	eventually 60 test -e ../dialled
	kill -INT "$launcher"
	launcher_ends_with 130
	eventually 30 test ! -e "$state_dir/tasks/t"

	set_wire "exec $(machine_dir box)/connect"
	write_slow_user_data
	launch_in_background --name t --user-data ../slow -- true
	eventually 120 is_in_user_data
	assert_equal "$(tasks_there)" t
	kill -INT "$launcher"
	launcher_ends_with 130
	eventually 60 nothing_is_left
}

@test "a launch that is cut off stays listed while it is in doubt, and can be repeated" {
	make_machine box
	write_slow_user_data
	launch_in_background --name t --user-data ../slow -- true
	eventually 120 is_in_user_data
	set_wire 'exit 1'
	hang_up
	launcher_ends_with 125
	assert_contains "$(<../out)" 'The command may have started'
	assert_contains "$(vmrun ls)" unreachable
	run -125 run_vm --on box --name t -- true
	assert_contains "$output" 'cannot tell whether the earlier task t has started'

	set_wire "exec $(machine_dir box)/connect"
	launch_in_background --name t -- sh -c "echo ready; $hold; exit 4"
	eventually 120 grep -q ready ../out
	hang_up
	launcher_ends_with 125
	assert_contains "$(<../out)" 'vmrun attach t'
	run -125 vmrun resume t -- true
	assert_contains "$output" 'on box: task t is in use'
	release t
	run -4 vmrun wait t

	run -125 vmrun resume --disk 1G --env LEVEL=1 t -- true
	assert_contains "$output" 'a disk can only grow'
	assert_equal "$(task_field t '"\(.state) \(.exit_code)"')" 'exited 4'
	run -0 --separate-stderr vmrun resume --memory 400M --env OTHER=2 t -- sh -c 'echo "${LEVEL-}$OTHER"'
	assert_equal "$output" 2
	assert_contains "$(vmrun show t)" '400M of memory'
}

@test "signals, time zone, --timings and --rm are as here, and --on local stays here" {
	make_machine box
	TZ=Asia/Tokyo launch_in_background --rm --timings -- \
		sh -c 'trap "exit 9" INT; echo "ready $(date +%Z)"; while sleep 0.1; do :; done'
	eventually 120 grep -q 'ready JST' ../out
	kill -INT "$launcher"
	launcher_ends_with 9
	assert_equal "$(grep -cE '^  (connect|copy|boot|clone|command|total) +[0-9]+ ms$' ../out)" 6
	nothing_is_left

	mkdir -p "$HOME/.config/vmrun"
	echo 'on: box' >"$HOME/.config/vmrun/config.yaml"
	start_task t --on local
	assert_equal "$(task_field t .machine)" null
	assert_silent tasks_there
}

has_standby_vm() {
	grep -rqs --include=vm.json '"ready": true' "$(machine_state box)/standby"
}

@test "the setting standby leaves a VM there, which the next launch takes" {
	make_machine box
	mkdir -p "$HOME/.config/vmrun"
	echo 'standby: 1' >"$HOME/.config/vmrun/config.yaml"
	run_vm --on box -- true
	eventually 120 has_standby_vm
	MINE=mine run -0 --separate-stderr run_vm --on box --timings --env MINE -- printenv MINE
	assert_equal "$output" mine
	assert_contains "$stderr" '  standby '
	assert_silent supervisors
}

@test "a shell there gets this terminal, which is filtered here and outlives its link" {
	make_machine box
	open_window first 100 30
	term set -g set-clipboard on
	enter first "TERM=vt100 vmrun run ${small_vm[*]} --on box --name t"
	await first 'Ctrl-] then d'
	enter first 'printf "\033]52;c;c2V0\007"; echo "$TERM: $(stty size)."'
	await first 'vt100: 30 100.'
	assert_silent term list-buffers
	term send-keys -t first C-] d
	left_with first 0
	enter first 'printf "\033]52;c;c2V0\007"'
	eventually 30 term show-buffer

	enter first 'vmrun attach t'
	await first 'vt100: 30 100.'
	hang_up
	enter first 'echo "$((6 * 7)) after the cut."'
	await first '42 after the cut.'
	enter first 'exit 6'
	run -6 vmrun wait t
}

@test "a guest's port there is forwarded here, until the task is stopped" {
	make_machine box
	start_task t --on box
	vmrun exec t -- sh -c 'cat >/tmp/server.pl
		setsid -f perl /tmp/server.pl 127.0.0.1 8000 >/dev/null 2>&1
		until ss -Hlt sport = 8000 | grep -q .; do sleep 0.2; done' <"$BATS_TEST_DIRNAME/forward.pl"
	vmrun forward t 0:8000 >../url 2>../out 3>&- &
	launcher=$!
	eventually 30 test -s ../url
	# More at once than sshd lets one connection carry.
	run -0 curl -sS --noproxy '*' --max-time 120 --parallel --parallel-immediate "$(<../url)?[1-12]"
	assert_equal "$(grep -c 'hello from the guest' <<<"$output")" 12
	run -1 vmrun forward --reverse t 8001
	assert_contains "$output" 'cannot reach into this machine'
	vmrun stop t
	launcher_ends_with 0
	assert_equal "$(<../out)" 'vmrun: task t has ended'
}

@test "the manual's task on another machine" {
	make_machine build1
	use_example_settings
	printf 'test:\n\t@echo tested && touch made\n' >Makefile
	git add . && git commit -qm 'Add a test'
	run -0 run_example machines 1
	assert_contains "$output" $'\ntested\n'
	assert_contains "$output" b/made
	assert_equal "$(task_field big .state)" discarded
}
