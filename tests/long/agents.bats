#!/usr/bin/env bats
# The real agents, as their presets install them from npm, against a mock of their vendors' APIs.

load ../e2e/helpers
load ../e2e/windows
load model

# Long enough for an emulated guest to install an agent.
vm_timeout_s=1800
patience_s=300

teardown() {
	close_windows
	end_all_tasks
	kill "${helper_pids[@]}"
}

# found_in PATH: which of the agent's note and the key a file or a folder holds. Finding the note
# shows that the search can find something.
found_in() {
	tar --create --sparse --dereference --file - "$1" 2>/dev/null | tr -s '\0' |
		grep -aozF -e 'A note from' -e "$model_key" | sort -zu | xargs -0
}

# assert_note_came_back NAME: from the task t, by its own push, with no other file.
assert_note_came_back() {
	vmrun fetch t
	assert_equal "$(git log --format=%s main..vmrun/t/work)" "Add $1"
	assert_equal "$(git show "vmrun/t/work:$1.txt")" "A note from $1"
	assert_equal "$(git diff --name-only main vmrun/t/latest)" "$1.txt"
}

# assert_model_saw VENDOR PROMPT
# shellcheck disable=SC2016 # for jq
assert_model_saw() {
	local instructions

	instructions=$(<"$source_dir/vmrun/task/agent/presets/instructions.md")
	assert_equal "$(model_saw 'map(.key) | unique[]')" "$model_key-$1"
	assert_equal "$(model_saw --arg text "$2" 'any(.[].texts[]; contains($text))')" true
	assert_equal "$(model_saw --arg text "$instructions" 'any(.[].texts[]; contains($text))')" true
}

# assert_alone [HOST]: the task t was allowed no host, and asked for none but this one. Its secret
# refused it nothing.
assert_alone() {
	local events

	events=$(vmrun logs --events t)
	assert_equal "$(jq -c 'select(.event == "boot").rules' <<<"$events")" '[]'
	assert_silent jq 'select(.event == "connect")' <<<"$events"
	assert_silent jq --arg host "${1-}" 'select(.event == "refused" and .host != $host)' <<<"$events"
	assert_lacks events 'give the secret'
}

# works_unattended AGENT VENDOR
works_unattended() {
	local prompt=$'--version is not an option, nor is "$(this)" a command.\nAdd the note '$1

	serve_model
	run_vm --memory 2G --disk 32G --name t --detach --agent "$1" --prompt "$prompt" </dev/null
	run -0 vmrun wait t
	assert_contains "$(vmrun logs t 2>&1)" "Finished with $1."
	assert_note_came_back "$1"
	assert_model_saw "$2" "$prompt"
	assert_alone
	assert_equal "$(found_in "$state_dir")" 'A note from'
}

# works_in_terminal AGENT VENDOR READY [HOST]: READY shows only once the agent takes a prompt.
works_in_terminal() {
	local prompt="Add the note $1" memory

	serve_model
	run_vm --memory 2G --disk 32G --rm --agent "$1" -- "$1" --version </dev/null |
		sed "s/^/# $1: /" >&3
	open_window main 120 40
	enter main "vmrun run --accel ${VMRUN_TEST_ACCEL:-tcg} --timeout 15m --name t --agent $1"
	await main "$3"

	# An Enter that comes with the text would count as part of a paste.
	term send-keys -t main -l "$prompt"
	await main "$prompt"
	sleep 2
	term send-keys -t main Enter
	await main "Finished with $1."

	memory=$(find "/proc/$(task_field t .pids.qemu)/fd" -lname '/memfd:memory-backend*')
	assert_equal "$(found_in "$memory")" 'A note from'
	vmrun stop t
	assert_note_came_back "$1"
	assert_model_saw "$2" "$prompt"
	assert_alone "${4-}"
}

@test "Claude Code does a task unattended" {
	works_unattended claude anthropic
}

@test "Claude Code asks no question in a terminal" {
	works_in_terminal claude anthropic 'bypass permissions on'
}

@test "Codex does a task unattended" {
	works_unattended codex openai
}

# It looks for announcements, which no setting turns off.
@test "Codex asks no question in a terminal" {
	works_in_terminal codex openai 'YOLO mode' raw.githubusercontent.com
}

@test "Gemini CLI does a task unattended" {
	works_unattended gemini gemini
}

@test "Gemini CLI asks no question in a terminal" {
	works_in_terminal gemini gemini 'Type your message'
}

@test "opencode does a task unattended" {
	works_unattended opencode anthropic
}

@test "opencode asks no question in a terminal" {
	works_in_terminal opencode anthropic 'Ask anything'
}
