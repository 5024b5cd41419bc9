#!/usr/bin/env bats
# The real ssh, scp and sftp reach a task, and give it nothing. The sshd stays in the test data, so
# only the first run fetches it.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; the guest expands scripts

load ../e2e/helpers
load ../e2e/examples
load ../e2e/other-machine
load ../e2e/ssh

vm_timeout_s=900

# A guest is root, and can have its sshd take whatever it is offered.
make_sshd_greedy() {
	in_task "$1" 'sudo sed -i "/^Allow/d; 1i X11Forwarding yes\nXAuthLocation /bin/true\nAcceptEnv *" \
		/run/vmrun/sshd/config'
}

# Prints a word for each thing of the user's that its session has.
probe='[ -z "$SSH_AUTH_SOCK" ] || echo agent
	[ -z "$DISPLAY" ] || echo x11
	ss -Hltn | grep -q :4000 && echo port
	ss -Hltn | grep -q :4001 && echo socks
	[ ! -e /tmp/forwarded.sock ] || echo socket
	[ -z "$TOKEN" ] || echo variable
	echo end'

@test "ssh and scp work, and the guest gets no agent, X11 or host port that all hosts do" {
	use_own_ssh_config
	start_task t
	{ vmrun ssh-config t && forward_everything; } >"$config"
	ssh-agent -D -a "$HOME/agent" >/dev/null 3>&- &
	helper_pids+=($!)
	eventually 30 test -S "$HOME/agent"
	export SSH_AUTH_SOCK=$HOME/agent DISPLAY=$HOME/no-display:0
	touch "$DISPLAY"

	head -c 3M /dev/urandom >../sent
	scp ../sent t.vmrun:/tmp/file
	make_sshd_greedy t
	scp -O t.vmrun:/tmp/file ../back
	cmp ../sent ../back
	run -0 --separate-stderr ssh t.vmrun "$probe"
	assert_equal "$output" end
	assert_empty stderr
	assert_equal "$(ls -A "$HOME/.ssh")" config

	{ forward_everything && vmrun ssh-config t; } >"$config"
	run -255 ssh t.vmrun "$probe"
	assert_contains "$output" 'ForwardAgent yes'

	# The control: the same sshd and settings, without vmrun's block.
	forward_everything >"$config"
	run -0 --separate-stderr ssh -o 'ProxyCommand=vmrun exec t -- /run/vmrun/sshd/serve' -l agent \
		-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null t.vmrun "$probe"
	assert_equal "${lines[*]}" 'agent x11 port socks socket variable end'
}

@test "the manual's example, and what an editor needs: a terminal, the task's variables and a port" {
	use_own_ssh_config
	printf 'Include %s\nHost *\n    ForwardAgent yes\n' "$HOME/.ssh/vmrun" >"$config"
	echo notes >notes.txt
	start_task fix-retry --env "GREETING=it's me"
	# As in a dev container, whose own user shares the id.
	in_task fix-retry 'sudo sed -i "1i node:*:1000:1000::/home/agent:/bin/sh" /etc/passwd'
	run_example editors 2 's/^ssh fix-retry.vmrun .*/ssh fix-retry.vmrun true/; /^code /d'
	assert_equal "$(ssh fix-retry.vmrun 'cat repo/notes.txt; echo "$GREETING $VMRUN_TASK $USER"' | xargs -d '\n')" \
		"notes it's me fix-retry agent"
	run -7 ssh -tt fix-retry.vmrun <<<'tty; shopt login_shell; exit 7'
	assert_contains "$output" /dev/pts/
	assert_contains "$output" $'\ton'
	sftp -b - fix-retry.vmrun <<<'get repo/README ../got'
	cmp README ../got

	ssh -N -L "$HOME/proxy.sock:127.0.0.1:3128" fix-retry.vmrun 3>&- &
	helper_pids+=($!)
	eventually 60 test -S "$HOME/proxy.sock"
	run -0 socat -t 30 - "UNIX:$HOME/proxy.sock" <<<$'nonsense\r\n\r'
	assert_contains "$output" 'HTTP/1.1 400'

	vmrun stop fix-retry
	run -255 ssh fix-retry.vmrun true
	assert_contains "$output" 'vmrun resume'
}

@test "a shared connection to a task on another machine gives it nothing, and ends with it" {
	make_machine far
	start_task t --on far
	use_own_ssh_config
	{ share_connections | sed '1s/$/ !far/' && vmrun ssh-config; } >>"$config"
	run -0 ssh t.vmrun 'echo $VMRUN_TASK'
	assert_equal "${lines[-1]}" t
	ssh -O check t.vmrun
	scp README t.vmrun:/tmp/file
	in_task t 'cmp README /tmp/file'

	run -255 ssh -R "4000:$HOME/port.sock" t.vmrun true
	assert_contains "$output" 'refusing to connect'
	forward_everything | sed '1s/$/ !far/' >>"$config"
	run -0 ssh t.vmrun "$probe"
	assert_equal "$output" end

	vmrun discard t
	eventually 30 test ! -e "$HOME/t.vmrun"
}
