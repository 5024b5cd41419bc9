#!/usr/bin/env bats
# "A day with an agent" from the docs, in a terminal: the real Claude Code, against a mock.
# shellcheck disable=SC2154 # the helpers set variables

load ../e2e/helpers
load ../e2e/examples
load ../e2e/windows
load model

# Long enough for an emulated guest to install an agent.
vm_timeout_s=1800
patience_s=600

teardown() {
	close_windows
	end_all_tasks
	kill "${helper_pids[@]}"
}

@test "three attempts go from a prompt to signed commits of the user's" {
	printf 'test:\n\t@cat test.txt\n' >Makefile
	git add Makefile && git commit -qm 'Add a test'
	sign_with_ssh
	use_example_editor 'Leave a note'
	use_example_settings
	serve_model
	vmrun run --rm --agent claude -- true </dev/null

	open_window w 120 200
	type_example w agents 2 's/Add a test too/Add the note test/'
	await w SHARED
	screen=$(term capture-pane -p -J -S - -t w | tr -s ' ')
	for file in retry.txt test.txt; do
		await w "$file  new file"
		answer_with w 'Item 1 of 1' 1
		answer_with w Overview c
	done
	await w 'Status 0.'

	assert_contains "$screen" 'Finished with retry.'
	assert_contains "$screen" '+A note from retry'
	assert_contains "$screen" 'failed (2) 1 1 with retry-2, same as retry-3'
	assert_contains "$screen" 'passed 2 1 with retry-1, 1 with retry-3'
	assert_equal "$(git log --format='%G? %an: %s' --name-only main..both | xargs)" \
		'G Test User: Leave a note test.txt G Test User: Leave a note retry.txt'
	assert_equal "$(model_saw 'map(.key) | unique[]')" "$model_key-anthropic"
	assert_equal "$(git status --porcelain) $(vmrun ls --json)" ' []'
	assert_no_vm_left
}
