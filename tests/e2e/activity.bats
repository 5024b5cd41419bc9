#!/usr/bin/env bats
# What `ls` and `show` say of an agent, from the guest's reports. The agent is a script.
# shellcheck disable=SC2016 # for the guest's shell

load helpers
load tell

use_reporting_agent() {
	use_toy_agent
	cat >>"$HOME/.config/vmrun/agents/toy.yaml" <<-'EOF'
		boot-files:
		  /etc/debian_version: The image's own file stays.
		  /usr/local/bin/ask: |
		    #!/bin/sh
		    exec vmrun-report state=asking "words=$1" input_tokens=1000 cached_tokens=600 cost_usd=0.1
	EOF
}

# row NAME: its state and activity in `ls`.
row() {
	vmrun ls | awk -F '  +' -v name="$1" '$1 == name { print $2 ", " $3 }'
}

@test "an agent's reports show in its row, and a flood of forged ones goes no further" {
	use_reporting_agent
	run_vm --name t --agent toy --prompt "$hold" -d </dev/null
	assert_equal "$(row t)" 'running, working'
	assert_equal "$(task_field t '[.last_words, .tokens, .cost_usd] | tojson')" '[null,null,null]'

	in_task t 'grep -q "^[0-9]" /etc/debian_version; ask "Red or blue?"'
	vmrun wait --any t
	assert_equal "$(row t)" 'running, waiting'
	run -0 vmrun show t
	[[ $output =~ Last\ words\ +'Red or blue?'.Tokens\ +'1000 in (600 cached), 0 out'.Cost\ +'$0.1000' ]]

	# Past vmrun-report's own checks, straight to its socket.
	vmrun exec t -- perl - <<-'EOF'
		use IO::Socket::UNIX;
		my $socket = IO::Socket::UNIX->new(Type => SOCK_DGRAM, Peer => '/run/vmrun/reports') or die;
		my $words = "\e]0;title\a\r\nother  running  done\n" x 400;
		for (1 .. 200) {
			$socket->send($_) or die for "state=working\0", "state=done\0words=$words\0", "\xff=\0\0no end",
				"state=\e[2Jhacked\0output_tokens=18446744073709551615\0exit_code=9\0";
		}
	EOF
	eventually 30 has_field t '[.activity, .tokens.output] | tojson' '["done",999999999999999]'
	run -0 vmrun ls
	assert_equal "${#lines[@]}" 2
	assert_equal "$(row t)" 'running, done'
	run -0 vmrun show t
	assert_contains "$output" '\x1b]0;title\x07\x0d'
	assert_lacks output $'\e'
	assert_lacks output $'\nother'
	(($(stat -c %s "$state_dir/tasks/t/activity.json") < 16384))

	# The next turn's words are its output. No report outweighs its exit status.
	vmrun tell t 'vmrun-report state=done cost_usd=0.2; echo Bye; exit 3'
	release t
	run -3 vmrun wait t
	assert_equal "$(row t)" 'exited (3), failed'
	assert_equal "$(task_field t '.last_words | split("\n")[-1]')" Bye
	assert_contains "$(vmrun ls --json)" '"cost_usd": 0.3,'
}
