#!/usr/bin/env bats
# Reaching another machine through a real sshd, and what is said when that fails.
# shellcheck disable=SC2016,SC2154 # the other shell expands these; the helpers set variables

load helpers
load examples
load other-machine

# start_up NAME LINE: what the shell there does before any command.
start_up() {
	echo "$2" >"$(machine_dir "$1")/home/.bashrc"
}

# pretend NAME SCRIPT: the machine's vmrun is now that script.
pretend() {
	local home

	home=$(machine_dir "$1")/home
	mkdir -p "$home/bin"
	printf '#!/bin/sh\n%s\n' "$2" >"$home/bin/vmrun"
	chmod +x "$home/bin/vmrun"
	start_up "$1" 'PATH=~/bin:$PATH'
}

state_of() {
	vmrun machines --json "$1" | jq -r '.[0].state'
}

# away_task NAME MACHINE: a record, as a launch there leaves it here.
away_task() {
	local record=$state_dir/tasks/$1/task.json away

	stand-in start "$1"
	away=$(jq --arg machine "$2" '. + {format: 3, $machine}' "$record")
	echo "$away" >"$record"
}

has_no_master() {
	[[ -z $(find "$state_dir" -type s) ]]
}

@test "machines lists those of the settings, and leaves no connection to one with no task" {
	make_machine build1
	make_machine build2
	stop_machine build2
	mkdir -p ~/.config/vmrun
	yaml_example machines 1 >~/.config/vmrun/config.yaml
	echo '  first: {ssh: build1}' >>~/.config/vmrun/config.yaml

	run -0 --separate-stderr vmrun machines --json
	assert_equal "$(jq -c '.[] | [.machine, .state, .tasks, .in, .free_memory_bytes > 0]' <<<"$output")" \
		'["build1","ready",0,["big","first"],true]
["build2","unreachable",null,["big"],false]'
	assert_contains "$(vmrun --version)" "vmrun $(jq -r '.[0].version' <<<"$output") "
	assert_contains "$stderr" 'build2 is unreachable'
	eventually 10 has_no_master

	echo 'machines: {bad: {ssh: [-oProxyCommand=x]}}' >~/.config/vmrun/config.yaml
	run -1 vmrun machines
	assert_contains "$output" 'is no ssh destination'
}

@test "a missing, older or newer vmrun and a talkative shell are each named, with the next step" {
	make_machine far

	start_up far 'PATH=/usr/bin:/bin; printf "Welcome\033[2J"'
	run -0 vmrun machines far
	assert_contains "$output" 'vmrun is not installed on far'

	pretend far "echo \"vmrun: there is no command 'serve'\" >&2; exit 2"
	run -0 vmrun machines far
	assert_contains "$output" 'If its vmrun is older, upgrade it'

	pretend far 'echo vmrun-link 999 9.0.0; cat >/dev/null'
	run -0 vmrun machines far
	assert_contains "$output" 'vmrun 9.0.0 on far speaks protocol 999'
	assert_contains "$output" 'Upgrade vmrun on this machine'

	start_up far 'printf "Welcome\033[2J"'
	run -0 vmrun machines far
	assert_contains "$output" 'prints text when ssh runs a command'
	assert_lacks output $'\033'
	assert_equal "$(state_of far)" ready

	start_up far 'yes'
	assert_equal "$(state_of far)" unusable
}

@test "the other machine gets no agent, port or variable, whatever ssh's settings say" {
	local home

	make_machine far
	home=$(machine_dir far)/home
	ssh-agent -D -a "$BATS_TEST_TMPDIR/agent" >/dev/null 3>&- &
	helper_pids+=($!)
	eventually 10 test -S "$BATS_TEST_TMPDIR/agent"
	export SSH_AUTH_SOCK=$BATS_TEST_TMPDIR/agent MY_KEY=canary
	cat >>~/.ssh/config <<-END
		Host *
			ForwardAgent yes
			SendEnv MY_*
			RemoteForward 4567 127.0.0.1:9
			ControlMaster auto
			RemoteCommand none
	END
	start_up far '{ env; ss -Hltn; } >~/seen'

	# The control: plain ssh gives all three.
	ssh far true
	run -0 cat "$home/seen"
	assert_contains "$output" SSH_AUTH_SOCK=
	assert_contains "$output" MY_KEY=canary
	assert_contains "$output" :4567

	rm "$home/seen"
	assert_equal "$(state_of far)" ready
	run -0 cat "$home/seen"
	assert_lacks output SSH_AUTH_SOCK
	assert_lacks output canary
	assert_lacks output :4567
}

@test "ls keeps the tasks of a dead machine, and logs in again when a connection has gone silent" {
	local wire

	make_machine alive
	make_machine dead
	away_task a alive
	away_task d dead
	stop_machine dead
	wire=$(machine_dir alive)/wire
	printf '#!/bin/sh\necho $$ >%s.pid\nexec %s\n' "$wire" "${wire%/*}/connect" >"$wire"

	run -0 --separate-stderr vmrun ls --json
	assert_equal "$(jq -c 'map([.name, .machine, .state, .error])' <<<"$output")" \
		'[["a","alive","crashed","alive no longer has it"],["d","dead","unreachable",null]]'
	assert_equal "$(jq -r .state "$state_dir/tasks/d/task.json")" running
	run -125 vmrun wait d
	assert_contains "$output" 'dead is unreachable'

	# As after a laptop's sleep: nothing passes, and nothing says so.
	helper_pids+=("$(<"$wire.pid")")
	kill -STOP "${helper_pids[-1]}"
	run -0 state_of alive
	kill -CONT "${helper_pids[-1]}"
	assert_equal "$output" ready
}

is_tunnelled() {
	[[ $(on_machine far 'ps -e -o args=') == *'vmrun serve'* ]]
}

@test "wait outlives its connection" {
	local status=0

	make_machine far
	run_vm --on far --name t -d -- sh -c 'until [ -e go ]; do sleep 0.1; done; exit 3' </dev/null
	vmrun wait t 3>&- &
	eventually 30 is_tunnelled
	hang_up
	in_task t '(sleep 1; touch go) >/dev/null 2>&1 &'
	wait $! || status=$?
	assert_equal "$status" 3
	assert_equal "$(task_field t .exit_code)" 3
}
