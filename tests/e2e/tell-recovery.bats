#!/usr/bin/env bats
# A conversation through crashes, races and a guest that misbehaves; `wait --any` and `notify`.
# shellcheck disable=SC2154 # the helpers and `run` set variables
# shellcheck disable=SC2016 # scripts are for other shells

load helpers
load examples
load other-machine
load tell
load windows

teardown() {
	close_windows
	end_machines
	end_all_tasks
	((${#helper_pids[@]} == 0)) || kill "${helper_pids[@]}" 2>/dev/null || true
}

# start_toy NAME [OPTION...]: its first turn lasts until it is released.
start_toy() {
	run_vm --agent toy --prompt "$hold" -d --name "$@" </dev/null
}

waiting() {
	task_field "$1" '.prompts[] | select(.waiting).text'
}

@test "no message is lost when the VM, the supervisor or tell is killed" {
	use_toy_agent
	use_notify
	start_toy t --rm
	vmrun tell t "$hold # 1"
	vmrun tell t ': 2'
	release t
	eventually 60 has_output t "next $hold"
	assert_equal "$(waiting t)" ': 2'
	kill -KILL "$(task_field t .pids.qemu)"
	run -125 vmrun wait t
	assert_contains "$output" '2 messages waiting'
	eventually 30 has_notice 'task t has crashed'

	vmrun tell -d t </dev/null
	kill -KILL "$(task_field t .pids.supervisor)"
	eventually 30 has_field t .state crashed
	assert_equal "$(waiting t)" "$(lines "$hold # 1" ': 2')"

	"$build_dir/bin/vmrun" tell t ': 3' </dev/null 3>&- &
	eventually 30 has_field t .messages_waiting 3
	kill -KILL $!
	vmrun stop t
	[[ $(vmrun show t) =~ ': 3'.*'vmrun tell t' ]]

	vmrun tell -d t </dev/null
	release t
	vmrun wait t
	assert_equal "$(said t | uniq)" "$(lines "new $hold" "next $hold # 1" 'next : 2' 'next : 3')"
	assert_silent waiting t
}

@test "a message that comes as the task ends is delivered once, even with --rm" {
	use_toy_agent
	start_toy t --rm
	# This keeps the task ending for as long as its processes are given.
	in_task t 'setsid sh -c "trap \"\" HUP TERM; touch /tmp/deaf; sleep 300" >/dev/null 2>&1 &
		until [ -e /tmp/deaf ]; do sleep 0.1; done'
	release t
	is_ending() { ! in_task t true; }
	eventually 60 is_ending
	for n in 1 2 3; do
		vmrun tell -d t ": $n" </dev/null 3>&- &
		tellers+=($!)
	done
	for teller in "${tellers[@]}"; do
		wait "$teller"
	done
	vmrun wait t
	assert_equal "$(said t | sort)" "$(lines "new $hold" 'next : '{1,2,3})"
}

@test "stop, a time-out and a broken preset keep what waits; --drop and --force give it up" {
	use_toy_agent
	use_notify
	start_toy t --rm
	vmrun tell t ': 1'
	vmrun stop t
	assert_equal "$(task_field t '[.state, .messages_waiting] | join(" ")')" 'stopped 1'
	run -1 vmrun discard --purge t
	assert_contains "$output" '1 message waiting'
	eventually 30 has_notice 'task t was stopped'

	# The message waits on if its command cannot be run, and gets the mended one.
	sed -i 's/^continue: \[sh/continue: [no-such-agent/' "$HOME/.config/vmrun/agents/toy.yaml"
	run -127 vmrun tell t </dev/null
	assert_equal "$(waiting t)" ': 1'
	run -0 vmrun tell --drop t
	assert_contains "$output" 'dropped 1 message'
	assert_equal "$(task_field t '[.state, .messages_waiting] | join(" ")')" 'exited 0'

	use_toy_agent
	start_toy slow --timeout 10s
	vmrun tell slow ': 2'
	run -124 vmrun wait slow
	eventually 30 has_notice 'task slow has timed out'
	run -0 vmrun discard --force slow
	assert_contains "$output" '1 message waiting for its agent; discarding it anyway'
}

@test "a window stays through every turn, and --rm waits for the last" {
	use_toy_agent
	use_example_settings
	open_window w 100 30
	enter w "vmrun run --name t --rm --agent toy --prompt '$hold'"
	await w 'new until'
	term resize-window -t w -x 90 -y 25
	vmrun tell --fresh t 'stty size; exit 4'
	release t
	await w '25 90'
	left_with w 4
	assert_equal "$(task_field t .state)" discarded
}

@test "what tell and wait refuse" {
	use_toy_agent
	run_vm --name plain -- true </dev/null
	run -125 vmrun tell plain hello
	assert_contains "$output" 'task plain has no agent'
	run -125 vmrun tell plain ' '
	assert_contains "$output" 'is empty'
	run -125 vmrun tell --prompt-file /dev/zero plain
	assert_contains "$output" 'more than 122880 bytes'
	run -125 vmrun wait --any plain other
	assert_contains "$output" 'no task called other'
	run -125 vmrun wait plain plain
	assert_contains "$output" --any
	echo 'notify: [touch, x]' >.vmrun.yaml
	run -1 vmrun trust --yes
	assert_contains "$output" 'a project cannot set this'
}

@test "an interactive agent gets a message at once if it waits, and otherwise when it does" {
	use_toy_agent
	run_vm --name t --agent toy -d </dev/null
	run -0 vmrun tell t $'vmrun-report state=working;\n'"echo bu''sy; $hold; vmrun-report state=waiting"
	assert_contains "$output" 'typed into the terminal'
	eventually 60 has_output t busy
	run -0 vmrun tell t "echo se''cond; vmrun-report state=waiting"
	assert_contains "$output" '1 message will be delivered'
	release t
	run -0 vmrun wait --any t
	has_output t second
	assert_silent waiting t
	run -0 vmrun tell --fresh t :
	assert_contains "$output" 'once the agent of task t exits'
}

@test "a guest that floods its status gets no word to notify, which is rare, and is killed if it hangs" {
	use_toy_agent
	use_notify 'sleep 300 & echo $! $$ $PPID >>~/pids; wait'
	start_toy quiet
	began=$SECONDS
	run_vm --name loud -d --agent toy --prompt 'while :; do for state in working waiting "waiting forged"
		do vmrun-report "state=$state" "words=forged \$(reboot)" || true; done; done' </dev/null
	run -0 vmrun wait --any quiet loud
	assert_equal "$output" loud
	has_two() { (($(wc -l <"$HOME/notices") >= 2)); }
	eventually 90 has_two
	vmrun discard loud

	# Each notice hangs for 10 s, and then comes a rest of as much.
	(($(wc -l <"$HOME/notices") <= 2 + (SECONDS - began) / 20))
	assert_equal "$(grep -vx 'mine 1 task loud was stopped' "$HOME/notices" | uniq)" \
		'mine 1 task loud needs you'
	for pid in $(<"$HOME/pids"); do
		eventually 30 is_gone "$pid"
	done
	assert_equal "$(task_field quiet .activity)" working
}

@test "a task on another machine notifies here" {
	use_toy_agent
	use_notify 'echo $PPID >~/watcher'
	make_machine far
	start_toy t --on far
	vmrun tell t 'exit 1'
	release t
	assert_equal "$(vmrun wait --any t)" t
	eventually 30 has_notice 'task t has failed'
	eventually 30 test -s "$HOME/watcher"
	eventually 30 is_gone "$(<"$HOME/watcher")"
}

# watchers TASK: the processes that have its watcher's lock open.
watchers() {
	find /proc/[0-9]*/fd/3 -lname "$state_dir/tasks/$1/watcher.lock*" 2>/dev/null | cut -d/ -f3
}

@test "notify outlives its connection, and its watcher goes with a task that is forgotten" {
	use_toy_agent
	use_notify
	make_machine far
	start_toy t --on far
	in_task t 'vmrun-report state=waiting'
	eventually 30 has_notice 'task t needs you'
	hang_up
	release t
	eventually 60 has_notice 'task t is done'
	assert_equal "$(<"$HOME/notices")" "$(lines 'mine 1 task t '{'needs you','is done'})"

	vmrun tell -d t "$hold" </dev/null
	watcher=$(watchers t)
	kill -0 "$watcher"
	stop_machine far
	vmrun discard --forget t
	is_gone "$watcher"
}

@test "an agent that reports its failure is announced once, when it has ended" {
	use_toy_agent
	use_notify
	start_toy t
	vmrun wait --any t >../first 3>&- &
	in_task t 'vmrun-report state=failed'
	eventually 30 has_field t .activity failed
	in_task t true
	assert_silent cat ../first "$HOME/notices"
	release t
	wait $!
	assert_equal "$(<../first) $(task_field t .unsaved)" 't false'
	eventually 30 test -s "$HOME/notices"
	assert_equal "$(wc -l <"$HOME/notices")" 1
}

@test "discard neither waits for a slow notice nor cuts it short" {
	use_toy_agent
	use_notify 'until [ -e ~/discarded ]; do sleep 0.1; done; touch ~/finished'
	run_vm --name t --agent toy --prompt : </dev/null
	eventually 30 has_notice 'task t is done'
	vmrun discard t
	touch "$HOME/discarded"
	eventually 30 test -e "$HOME/finished"
}

@test "the manual's conversation" {
	use_toy_agent
	use_example_settings
	sed 's/; eval "$1"//' "$HOME/.config/vmrun/agents/toy.yaml" >"$HOME/.config/vmrun/agents/mute.yaml"
	yaml_example conversation 1 >>"$config"
	mkdir ../bin
	printf '#!/bin/sh\necho "$1: $2" >>~/notices\n' >../bin/notify-send
	chmod +x ../bin/notify-send
	PATH=$BATS_TEST_TMPDIR/bin:$PATH
	run -0 run_example conversation 1 s/claude/mute/
	assert_contains "$output" '+new '
	vmrun wait retry && vmrun wait flags
	assert_equal "$(said retry)" "$(lines 'new Fix the retry loop' 'next Add a test too')"
	vmrun discard retry flags
	assert_equal "$(sort -u "$HOME/notices")" "$(lines 'vmrun: task '{flags,retry}' is done')"
}
