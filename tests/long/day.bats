#!/usr/bin/env bats
# "A day with an agent" from the docs, in three terminals at once: the real Claude Code, against a mock.
# shellcheck disable=SC2154 # the helpers set variables

load ../e2e/helpers
load ../e2e/examples
load ../e2e/windows
load model

# Long enough for an emulated guest to install an agent.
vm_timeout_s=1800
patience_s=600

topics=(retry poll event)

teardown() {
	close_windows
	end_all_tasks
	kill "${helper_pids[@]}"
}

all_are_running() {
	[[ $(vmrun ls --json | jq 'map(select(.state == "running")) | length') == "${#topics[@]}" ]]
}

@test "three tasks go from a prompt to signed commits of the user's, side by side" {
	make_repo "$HOME/src/library"
	printf 'test:\n\t@sed "s/^/passed: /" *.txt\n' >Makefile
	git add Makefile && git commit -qm 'Add a test'
	sign_with_ssh
	use_example_editor 'Leave a note'
	use_example_settings
	serve_model
	vmrun run --rm --agent claude -- true </dev/null

	for topic in "${topics[@]}"; do
		open_window "$topic" 120 100
		type_example "$topic" agents 2 "s/retry/$topic/g"
	done
	eventually "$patience_s" all_are_running
	for topic in "${topics[@]}"; do
		answer_with "$topic" 'Item 1 of 1' 1
		answer_with "$topic" Overview c
		await "$topic" 'Status 0.'
	done

	for topic in "${topics[@]}"; do
		screen=$(term capture-pane -p -J -S - -t "$topic")
		assert_contains "$screen" "Finished with $topic."
		assert_contains "$screen" "+A note from $topic"
		assert_contains "$screen" "passed: A note from $topic"
		assert_equal "$(git log --format='%G? %an: %s' --name-only "main..$topic" | xargs)" \
			"G Test User: Leave a note $topic.txt"
		assert_equal "$(task_field "fix-$topic" '"\(.state) \(.rules[-1])"')" 'discarded +docs.example.org'
	done
	assert_equal "$(model_saw 'map(.key) | unique[]')" "$model_key-anthropic"
	assert_equal "$(git status --porcelain) $(vmrun ls --json)" ' []'
	assert_no_vm_left
}
