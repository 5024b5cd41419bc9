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

# is_doing PATTERN: the activity and the last words of the task t.
# shellcheck disable=SC2053 # a pattern
is_doing() {
	[[ $(task_field t '"\(.activity): \(.last_words)"') == $1 ]]
}

# assert_counted REQUESTS: the task's tokens are those of so many of the mock's answers.
assert_counted() {
	assert_equal "$(task_field t '.tokens | "\(.input) \(.cached) \(.output)"')" \
		"$(($1 * 1000)) $(($1 * 600)) $(($1 * 30))"
}

# goes_on NAME...: told to once its VM has stopped, the agent remembers these notes, and adds one.
# shellcheck disable=SC2016 # for jq
goes_on() {
	local name

	assert_silent supervisors
	: >"$model_dir/requests"
	run -0 --separate-stderr vmrun tell t 'Add the note later' </dev/null
	assert_equal "$output" 'Finished with later.'
	is_doing 'done: Finished with later.'
	vmrun fetch t
	for name; do
		assert_equal "$(model_saw --arg name "$name" 'any(.[].texts | join("\n");
			contains("Add the note \($name)") and contains("Finished with \($name).") and
			contains("Add the note later") and (contains("A note from later") | not))')" true
	done
	assert_equal "$(git log --reverse --format=%s main..vmrun/t/work)" "$(printf 'Add %s\n' "$@" later)"
	assert_equal "$(git show vmrun/t/work:later.txt)" 'A note from later'
	assert_equal "$(git diff --name-only main vmrun/t/latest)" "$(printf '%s.txt\n' "$@" later | sort)"
}

# works_unattended AGENT VENDOR REQUESTS [HAS_COST]: it makes so many requests for each note.
# shellcheck disable=SC2154 # run sets stderr
works_unattended() {
	local prompt=$'--version is not an option, nor is "$(this)" a command.\nAdd the note '$1

	serve_model
	run_vm --memory 2G --disk 32G --name t --detach --agent "$1" --prompt "$prompt" </dev/null
	run -0 vmrun wait t
	run -0 --separate-stderr vmrun logs t
	assert_equal "$output" "Finished with $1."
	assert_contains "$stderr" " /home/agent/repo/$1.txt"$'\n> '
	assert_contains "$stderr" " git add $1.txt && git commit"
	assert_lacks stderr '{"'
	is_doing "done: Finished with $1."
	assert_counted "$3"
	assert_note_came_back "$1"
	assert_model_saw "$2" "$prompt"
	assert_alone
	assert_equal "$(found_in "$state_dir")" 'A note from'

	goes_on "$1"
	assert_counted $(($3 * 2))
	assert_equal "$(task_field t '.cost_usd > 0')" "${4-false}"

	run ! vmrun tell t 'Refuse this request' </dev/null
	is_doing 'failed: *the mock failed*'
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
	eventually "$patience_s" is_doing 'waiting: null'

	# An Enter that comes with the text would count as part of a paste.
	term send-keys -t main -l "$prompt"
	await main "$prompt"
	sleep 2
	term send-keys -t main Enter
	await main "Finished with $1."
	eventually "$patience_s" is_doing "waiting: Finished with $1."
	assert_counted 3

	vmrun tell --detach t $'Thank you.\nAdd the note typed' </dev/null
	assert_equal "$(vm_timeout_s=$patience_s vmrun wait --any t)" t
	is_doing 'waiting: Finished with typed.'

	memory=$(find "/proc/$(task_field t .pids.qemu)/fd" -lname '/memfd:memory-backend*')
	assert_equal "$(found_in "$memory")" 'A note from'
	vmrun stop t
	assert_model_saw "$2" "$prompt"
	assert_alone "${4-}"
	goes_on "$1" typed
}

@test "Claude Code does a task unattended, and then another" {
	works_unattended claude anthropic 3 true
}

@test "Claude Code asks no question in a terminal" {
	works_in_terminal claude anthropic 'bypass permissions on'
}

@test "Codex does a task unattended, and then another" {
	works_unattended codex openai 3
}

# It looks for announcements, which no setting turns off.
@test "Codex asks no question in a terminal" {
	works_in_terminal codex openai 'YOLO mode' raw.githubusercontent.com
}

# It first asks a small model which model to use.
@test "Gemini CLI does a task unattended, and then another" {
	works_unattended gemini gemini 4
}

@test "Gemini CLI asks no question in a terminal" {
	works_in_terminal gemini gemini 'Type your message'
}

@test "opencode does a task unattended, and then another" {
	works_unattended opencode anthropic 3 true
}

@test "opencode asks no question in a terminal" {
	works_in_terminal opencode anthropic 'Ask anything'
}
