#!/usr/bin/env bats
# The end-to-end tests again, with their tasks on another machine. Those that look at a VM's own files or
# processes, at a live share, or at a server on this machine do not apply.
# shellcheck disable=SC2016,SC2154 # for the guest's shell; the helpers set variables

load ../e2e/helpers
load ../e2e/other-machine

# suite NAME [PART-OF-A-TITLE...]: those tests, or all. A part that names no single test is an error.
suite() {
	local bats=("$BATS_ROOT/bin/bats" "$source_dir/tests/e2e/$1.bats") part

	export VMRUN_TEST_ON=box
	(($# > 1)) || "${bats[@]}" --print-output-on-failure 3>&-
	for part in "${@:2}"; do
		assert_equal "$("${bats[@]}" --count --filter "$part")" 1
		"${bats[@]}" --print-output-on-failure --filter "$part" 3>&-
	done
}

@test "streams" {
	suite streams byte-exact '200 MB' 'the variables' 'a reader that' 'not there exits' 'time-out stops'
}

@test "the hand-off" {
	suite handoff 'a pushed commit' 'four tasks' 'base being rewritten' 'odd characters'
}

@test "the clone" {
	suite clone
}

@test "checkouts" {
	suite checkouts 'detached worktree' 'sparse blobless' '--dirty brings' 'no commit' 'nested submodules'
}

@test "settings and user-data" {
	suite settings 'both files'
	suite user-data
}

@test "conversations" {
	suite tell
}

@test "a recipe and the project's setup are built there, with their progress shown here" {
	make_machine box
	mkdir ../tools
	echo "tool $RANDOM$RANDOM" | tee ../tools/tool >../tools/.env
	echo '{files: [{path: /opt/tools, source: tools}], run: [cp /opt/tools/tool /opt/built]}' >../recipe.yaml
	mkdir -p "$HOME/.config/vmrun"
	echo 'setup: {run: [touch ~/set-up]}' >"$HOME/.config/vmrun/config.yaml"

	run -0 --separate-stderr run_vm --on box --name t --disk 8G --image ../recipe.yaml -- \
		sh -c 'cat /opt/built; ls -A /opt/tools; ls ~/set-up'
	assert_equal "$output" "$(<../tools/tool)"$'\ntool\n/home/agent/set-up'
	assert_contains "$stderr" 'files left out as hidden'
	[[ $stderr == *'vmrun: box: '*'cp /opt/tools/tool'* ]]

	# --from keeps the image, which is only there.
	run -0 --separate-stderr run_vm --on box --from t --disk 8G -- cat /opt/built
	assert_equal "$output" "$(<../tools/tool)"
	run -125 run_vm --from t -- true
	assert_contains "$output" 'cannot use the image of task t: it is on box'
}
