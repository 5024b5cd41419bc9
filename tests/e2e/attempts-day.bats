#!/usr/bin/env bats
# The manual's day with an agent; attempts on a pool; launches that fail, and Ctrl-C.
# shellcheck disable=SC2016,SC2154 # for other shells; the helpers and `run` set variables

load helpers
load examples
load other-machine
load tell
load windows

patience_s=150

teardown() {
	close_windows
	end_machines
	end_all_tasks
}

use_small_vms() {
	use_example_settings
	echo 'memory: 512M' >>"$config"
}

# tasks_are TEXT: the name and state of every task.
tasks_are() {
	[[ $(vmrun ls --all --json | jq -r '.[] | .name, .state' | xargs) == "$1" ]]
}

a_trial_runs() {
	vmrun ls --json | jq -e 'any((.name | startswith("compare-")) and .state == "running")' >/dev/null
}

@test "a day with an agent" {
	use_small_vms
	use_notify
	use_example_editor 'Fix the loop'
	mkdir "$HOME/.config/vmrun/agents"
	# The second attempt is the quickest, since the others wait to be released.
	cat >"$HOME/.config/vmrun/agents/claude.yaml" <<-EOF
		image: {}
		secret: []
		unattended: [sh, -c, '[ \$VMRUN_ATTEMPT = 2 ] || $hold; echo "\$0" >fix-\$VMRUN_ATTEMPT', "{prompt}"]
		continue: [sh, -c, 'echo "\$0" >check-\$VMRUN_ATTEMPT', "{prompt}"]
	EOF
	printf 'test:\n\t@cat fix-[12]\n' >Makefile
	git add . && git commit -qm 'Add a test'

	open_window w 120 200
	type_example w agents 2
	await w 'draft    retry-2/latest'
	eventually 30 has_notice 'task retry-2 is done'
	assert_equal "$(sort -u "$HOME/notices")" 'mine 1 task retry-2 is done'
	release retry-1
	release retry-3
	await w 'Item 1 of 1'
	screen=$(term capture-pane -p -J -S - -t w | tr -s ' ')
	assert_contains "$screen" 'retry-1 exited (0) 1 +1 -0 0 - passed 1 -'
	assert_contains "$screen" 'retry-2 exited (0) 2 +2 -0 0 - passed 2 -'
	assert_contains "$screen" 'retry-3 exited (0) 1 +1 -0 0 - failed (2) 1 -'
	assert_contains "$screen" "output on retry-3:"$'\n'" | cat: 'fix-[12]': No such file"
	answer_with w 'Item 1 of 1' 1
	answer_with w Overview c
	answer_with w 'Item 1 of 2' 1
	answer_with w 'Item 2 of 2' d
	answer_with w Overview c
	await w 'Status 0.'

	assert_equal "$(git diff --name-only main both | xargs)" 'check-2 fix-1'
	assert_equal "$(git show both:{fix-1,check-2})" "$(lines 'Fix the retry loop' 'Add a test too')"
	assert_equal "$(sort -u "$HOME/notices")" "$(lines 'mine 1 task retry-'{1,2,3}' is done')"
	tasks_are 'retry-1 discarded retry-2 discarded retry-3 discarded'
	assert_no_vm_left
}

@test "attempts spread over a pool, and are compared where they are" {
	use_small_vms
	make_machine one
	make_machine two
	echo 'machines: {big: {ssh: [one, two]}}' >>"$config"
	echo edited >>README
	# Both machines have this one's memory, so the tasks must outweigh its changes.
	run -0 --separate-stderr vmrun run --on big --memory 2G --name a --attempts 2 --dirty -- \
		sh -c 'echo $VMRUN_ATTEMPT >mine'
	assert_equal "$(vmrun ls --json | jq -r '.[].machine' | sort | xargs)" 'one two'

	run -0 --separate-stderr vmrun compare --json a-1 a-2 -- sh -c 'tail -n1 README; exit $(cat mine)'
	assert_equal "$(jq -c 'map([.exit_code, .output, .shared[].hunks])' <<<"$output")" \
		'[[1,"edited\n",1],[2,"edited\n",1]]'
	tasks_are 'a-1 exited a-2 exited'
	for machine in one two; do
		assert_equal "$(ls "$(machine_state "$machine")/tasks")" \
			"$(vmrun ls --json | jq -r ".[] | select(.machine == \"$machine\").name")"
	done
}

@test "a launch that fails, --rm and --from" {
	use_small_vms
	printf '#!/bin/sh\ncase $(hostname) in *-2 | bad-1) exit 1; esac\n' >../user-data
	run -125 --separate-stderr vmrun run --name bad --attempts 3 --user-data ../user-data -- true
	assert_empty output
	assert_nothing_left

	run -125 --separate-stderr vmrun run --name a --attempts 3 --rm --user-data ../user-data -- \
		sh -c 'echo "output of $VMRUN_ATTEMPT" | tee mine'
	assert_equal "$output" "$(lines a-1 a-3)"
	assert_contains "$stderr" 'cannot start task a-2'
	assert_contains "$stderr" 'only 2 of the 3 attempts started'
	tasks_are 'a-1 discarded a-3 discarded'
	assert_equal "$(vmrun logs a-3)" 'output of 3'

	vmrun run --name b --attempts 2 --from a-3 -- grep -qx 'output of 3' mine
	run -0 vmrun compare a-3 b-2
	assert_contains "$output" 'same as b-2'
}

@test "Ctrl-C stops the attempts, and leaves nothing of compare's" {
	use_small_vms
	open_window w 100 30
	enter w "vmrun run --name a --attempts 2 -- sh -c 'touch mine; echo ready; sleep 1h'; echo \"Run \$?.\""
	eventually "$patience_s" has_output a-2 ready
	eventually "$patience_s" has_output a-1 ready
	term send-keys -t w C-c
	await w 'Run 130.'
	tasks_are 'a-1 stopped a-2 stopped'
	bare cat-file -e a-2/latest:mine

	enter w 'vmrun compare --jobs 1 a-1 a-2 -- sh -c "touch built; sleep 1h"; echo "Compare $?."'
	eventually "$patience_s" a_trial_runs
	run -1 vmrun discard --purge a-1
	assert_contains "$output" 'work that exists nowhere else'
	term send-keys -t w C-c
	await w 'Compare 130.'
	tasks_are 'a-1 stopped a-2 stopped'
	assert_silent supervisors

	# Neither a flood nor a command that never ends holds up the table.
	run -0 --separate-stderr vmrun compare --json --timeout 10s a-1 -- \
		sh -c 'seq 100000; printf "\033[2J"; sleep 1h'
	assert_equal "$(jq -c '.[0] | [.exit_code, (.output | length, .[-14:])]' <<<"$output")" \
		'[124,65539,"100000\n\\x1b[2J"]'
}
