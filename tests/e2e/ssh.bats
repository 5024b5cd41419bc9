#!/usr/bin/env bats
# When the real ssh may reach a task. That is decided before the task is looked for, so these tests
# need none. ../long/ssh.bats connects.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load helpers
load ssh

# refused TEXT [OPTION...]
refused() {
	run -255 ssh "${@:2}" t.vmrun true
	assert_contains "$output" 'refusing to connect'
	assert_contains "$output" "$1"
	assert_contains "$output" 'Host * !*.vmrun'
}

accepted() {
	run -255 ssh "$@" t.vmrun true
	assert_contains "$output" 'there is no task called t'
}

@test "an earlier block that gives the guest something is refused, by name" {
	use_own_ssh_config
	for setting in 'ForwardAgent yes' "ForwardAgent $HOME/agent" 'ForwardX11 yes' 'Tunnel ethernet' \
		'PreferredAuthentications gssapi-with-mic,publickey' 'GSSAPIKeyExchange yes' \
		'UpdateHostKeys true' 'User me'; do
		{ printf 'Host *\n%s\n' "$setting" && vmrun ssh-config; } >"$config"
		refused "$setting: "
		{ vmrun ssh-config && printf 'Host *\n%s\n' "$setting"; } >"$config"
		# vmrun cannot portably set the first, and ssh shows an agent's path even when it is unused.
		[[ $setting == GSSAPI* || $setting == */agent ]] || accepted
	done
	{ printf 'Host *\nClearAllForwardings no\nRemoteForward 4001\n' && vmrun ssh-config; } >"$config"
	refused 'RemoteForward 4001'
	{ forward_everything | sed '1s/$/ !*.vmrun/' && vmrun ssh-config; } >"$config"
	accepted
}

@test "ssh's own command line counts, also under scp" {
	use_own_ssh_config
	vmrun ssh-config >"$config"
	accepted
	refused 'ForwardAgent yes' -A
	refused 'ForwardX11 yes' -Y
	refused 'RemoteForward 4000' -TR "4000:$HOME/port.sock"
	refused 'RemoteForward /tmp/there' -o "RemoteForward=/tmp/there $HOME/port.sock"
	refused 'RemoteForward 4001' -R 4001
	refused 'Tunnel point-to-point' -w 0
	refused 'the variable TOKEN' -o SetEnv=TOKEN=hunter2
	assert_lacks output hunter2
	run -255 ssh t.vmrun -A true
	assert_contains "$output" 'ForwardAgent yes'
	run ! scp -o ForwardX11=yes -o PreferredAuthentications=password README t.vmrun:
	assert_contains "$output" 'refusing to connect'
	run -1 vmrun ssh-config --connect t.vmrun
	assert_contains "$output" "only for OpenSSH's ssh"
}

@test "a later block's forwards are cleared, and its variables refused if they are set" {
	use_own_ssh_config
	vmrun ssh-config >"$config"
	run -0 ssh -G -D 4002 t.vmrun
	assert_contains "$output" 'dynamicforward 4002'
	forward_everything >>"$config"
	LC_TIME=C accepted
	LC_TOKEN=hunter2 refused 'SendEnv: the guest would get the variable LC_TOKEN'
	run -0 ssh -G t.vmrun
	assert_lacks output remoteforward
	run -0 ssh -G elsewhere
	assert_contains "$output" remoteforward
}

@test "an ssh may share its connection, and is checked and told why it failed all the same" {
	use_own_ssh_config
	{ share_connections && vmrun ssh-config; } >"$config"
	accepted
	accepted -M -S "$HOME/editor"
	refused 'ForwardAgent yes' -A
	# This one starts no ProxyCommand.
	refused 'RemoteForward 4001' -O forward -R 4001
	forward_everything >>"$config"
	accepted
	refused 'RemoteForward 4000' -o ClearAllForwardings=no
}

@test "the settings name this store, whatever its path" {
	use_own_ssh_config
	XDG_STATE_HOME="$HOME/100% \$odd" vmrun ssh-config >"$config"
	mkdir -p "$HOME/100% \$odd/vmrun/tasks/tt"
	touch "$HOME/100% \$odd/vmrun/tasks/tt/task.json"
	accepted
	assert_contains "$output" "'tt'"
	XDG_STATE_HOME="$HOME/it's" run -1 vmrun ssh-config
	assert_contains "$output" 'cannot hold the quote'
	run -1 vmrun ssh-config t
	assert_contains "$output" 'there is no task called t'
}
