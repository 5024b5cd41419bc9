#!/usr/bin/env bats
# The next message of a conversation. What can go wrong is in tell-recovery.bats.

load helpers
load tell

@test "messages queue for a busy task, and resume one that has ended" {
	use_toy_agent
	use_notify
	run_vm --name t --agent toy --prompt "$hold" -d </dev/null
	supervisor=$(task_field t .pids.supervisor)
	run -0 vmrun tell t "$hold # again"
	assert_contains "$output" '1 message will be delivered'
	run -0 --separate-stderr vmrun tell -d --fresh --prompt-file - t <<<'exit 3'
	assert_equal "$output" t
	vmrun tell t ': last'
	run -0 vmrun ls
	assert_contains "$output" 'until rm /tmp/go 2>/dev/null; do slee...'
	assert_contains "$output" 'task t has 3 messages waiting'
	run -1 vmrun discard t
	assert_contains "$output" "remove with 'vmrun tell --drop t'"

	# The second turn is in the same VM, and the first one's work is saved by then.
	release t
	eventually 60 has_output t "next $hold"
	assert_equal "$(task_field t .pids.supervisor)" "$supervisor"
	assert_contains "$(said t)" "new $hold"

	# The turn that fails leaves the rest waiting.
	release t
	run -0 vmrun wait --any t
	assert_equal "$output" t
	run -3 vmrun wait t
	assert_contains "$output" "Deliver with 'vmrun tell t'"
	eventually 30 has_notice 'task t has failed'
	assert_equal "$(task_field t '.prompts[] | select(.waiting).text')" ': last'

	run -7 --separate-stderr vmrun tell t 'exit 7' </dev/null
	assert_equal "$output" "$(lines 'next : last' 'next exit 7')"
	assert_equal "$(said t)" "$(lines "new $hold" "next $hold # again" 'new exit 3' 'next : last' \
		'next exit 7')"
	run -125 vmrun tell t
	assert_contains "$output" 'no message waits'

	vmrun discard t
	assert_equal "$(<"$HOME/notices")" "$(lines 'mine 1 task t has failed'{,})"
}
