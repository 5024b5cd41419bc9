#!/usr/bin/env bats
# The scripts that follow the shipped agents in a guest, run here on samples of each agent's events.
# tests/long/agents.bats has the real agents.
# shellcheck disable=SC2016,SC2154 # for the stand-in's shell; run sets stderr

load helpers

scripts=$source_dir/vmrun/task/agent/scripts

# stand_in AGENT [SCRIPT]: a program of that name, which prints our standard input, then runs SCRIPT.
stand_in() {
	VMRUN_AGENT_NODE=$(command -v node)
	export VMRUN_AGENT_NODE PATH=$PWD:$PATH
	printf '%s\n' '#!/bin/sh' 'echo "$*" >>reports' >vmrun-report
	printf '%s\n' '#!/bin/sh' 'echo "$*" >arguments' 'cat events' "${2-}" >"$1"
	chmod +x vmrun-report "$1"
	cat >events
	: >reports
}

lines() {
	printf '%s\n' "$@"
}

@test "Claude Code: the answer, the steps, and a total that is counted once" {
	stand_in claude <<-'EOF'
		{"type":"assistant","session_id":"s","message":{"id":"a","content":[{"type":"text","text":"Let me see."}],"usage":{"input_tokens":4,"cache_read_input_tokens":6,"output_tokens":1}}}
		{"type":"assistant","session_id":"s","message":{"id":"a","content":[{"type":"tool_use","name":"Bash","input":{"command":"make\n  test"}}],"usage":{"input_tokens":4,"cache_read_input_tokens":6,"output_tokens":1}}}
		{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":"no rule"}]}}
		{"type":"assistant","of":"a later version"}
		{"type":"assistant","session_id":"s","message":{"id":"b","content":[{"type":"text","text":"Done."}]}}
		{"type":"result","session_id":"s","result":"Done.","is_error":false,"modelUsage":{"m":{"inputTokens":9,"cacheReadInputTokens":6,"cacheCreationInputTokens":5,"outputTokens":3,"costUSD":0.5}}}
	EOF
	run -0 --separate-stderr "$scripts/watch" claude --print -- hi
	assert_equal "$(<arguments)" '--output-format stream-json --verbose --print -- hi'
	assert_equal "$output" Done.
	assert_equal "$stderr" "$(lines 'Let me see.' '> Bash make test' '  ! no rule' \
		'{"type":"assistant","of":"a later version"}')"
	assert_equal "$(<reports)" "$(lines 'words=Let me see.' \
		'input_tokens=10 cached_tokens=6 output_tokens=1' words=Done. \
		'words=Done. input_tokens=10 output_tokens=2 cost_usd=0.5')"

	tail -n 1 events | sed 's/0\.5/0.75/' >next
	stand_in claude <next
	"$scripts/watch" claude
	assert_equal "$(<reports)" 'words=Done. cost_usd=0.25'
}

@test "Codex: only its last message is the answer" {
	stand_in codex <<-'EOF'
		{"type":"thread.started","thread_id":"s"}
		{"type":"item.completed","item":{"id":"0","type":"agent_message","text":"Let me see."}}
		{"type":"item.started","item":{"id":"1","type":"command_execution","command":"/bin/bash -lc 'make test'"}}
		{"type":"item.completed","item":{"id":"1","type":"command_execution","command":"","aggregated_output":"no rule\n","status":"failed"}}
		{"type":"item.completed","item":{"id":"2","type":"agent_message","text":"Done."}}
		{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":6,"output_tokens":3}}
	EOF
	run -0 --separate-stderr "$scripts/watch" codex exec resume --last -- hi
	assert_equal "$(<arguments)" 'exec --json resume --last -- hi'
	assert_equal "$output" Done.
	assert_equal "$stderr" "$(lines 'Let me see.' '> shell make test' '  ! no rule')"
	assert_equal "$(tail -n 2 reports)" "$(lines words=Done. 'input_tokens=10 cached_tokens=6 output_tokens=3')"
}

@test "Gemini CLI: its words come in pieces" {
	stand_in gemini <<-'EOF'
		{"type":"message","role":"user","content":"hi"}
		{"type":"message","role":"assistant","content":"Let me see."}
		{"type":"tool_use","tool_name":"read_file","parameters":{"file_path":"a.c"}}
		{"type":"message","role":"assistant","content":"Do"}
		{"type":"message","role":"assistant","content":"ne."}
		{"type":"result","status":"success","stats":{"total_tokens":15,"input_tokens":10,"cached":6,"output_tokens":3}}
	EOF
	run -0 --separate-stderr "$scripts/watch" gemini --prompt hi
	assert_equal "$output" "$(lines 'Let me see.' Done.)"
	assert_equal "$stderr" '> read_file a.c'
	assert_equal "$(tail -n 2 reports)" "$(lines words=Done. 'input_tokens=10 cached_tokens=6 output_tokens=5')"
}

@test "opencode: a failure counts even if it exits 0" {
	stand_in opencode <<-'EOF'
		{"type":"tool_use","part":{"tool":"bash","state":{"input":{"command":"make"},"output":"no rule","metadata":{"exit":2}}}}
		{"type":"step_finish","part":{"tokens":{"input":4,"output":2,"reasoning":1,"cache":{"read":6,"write":0}},"cost":0.5}}
		{"type":"error","error":{"name":"APIError","data":{"message":"no credit"}}}
	EOF
	run -0 --separate-stderr "$scripts/watch" opencode run
	assert_equal "$stderr" "$(lines '> bash make' '  ! no rule' 'Failed: no credit')"
	assert_equal "$(<reports)" "$(lines 'input_tokens=10 cached_tokens=6 output_tokens=3 cost_usd=0.5' \
		'words=no credit' state=failed)"
}

@test "plain output, the exit status and the variables are the agent's own" {
	stand_in claude 'echo "$NODE_OPTIONS"; exit 3' <<<'plain'
	NODE_OPTIONS='--require ./missing' run -3 "$scripts/watch" claude
	assert_equal "$output" "$(lines plain '--require ./missing')"

	# A job that it leaves holds its output open.
	stand_in claude 'sleep 600 2>&- 3>&- & echo $! >job; kill $$' <<<'plain'
	run timeout 60 "$scripts/watch" claude
	helper_pids+=("$(<job)")
	assert_equal "$status $output" '143 plain'

	stand_in claude <<<'plain'
	VMRUN_AGENT_NODE=/missing "$scripts/watch" claude --print
	assert_equal "$(<arguments)" --print
	run -127 "$scripts/watch" ./missing/claude
}

@test "a hook reports, unless its agent is unattended" {
	stand_in claude "$(printf '%q claude <stop; :' "$scripts/hook")" </dev/null
	echo '{"hook_event_name":"Stop","session_id":"s","transcript_path":"log","last_assistant_message":"Done."}' >stop
	echo '{"type":"assistant","message":{"id":"a","usage":{"input_tokens":4,"output_tokens":1}}}' | sed p >log
	claude --print
	VMRUN_WATCHED='' claude
	assert_silent cat reports
	claude
	claude
	assert_equal "$(<reports)" "$(lines 'state=waiting words=Done. input_tokens=4 output_tokens=1' \
		'state=waiting words=Done.')"
}
