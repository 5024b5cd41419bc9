#!/usr/bin/env bats
# VMs that are booted ahead of their tasks.
# shellcheck disable=SC2154 # the helpers set variables
# shellcheck disable=SC2016 # scripts are for the guest's shell

load helpers
load forward
load standby

@test "racing launches of two projects each get a VM of their own, as ordinary tasks" {
	make_repo ../other
	echo 'KEY=1' >.env
	mkdir -p "$HOME/.config/vmrun"
	(cd / && standby 2)
	pool_is 'ready ready'
	assert_equal "$(vmrun ls --all --json)" '[]'
	waiting=$(pool '.[].pids.supervisor' | sort)

	install -D README "$HOME/.config/vmrun/home/.own"
	mkdir ../web && echo "echo from the host" >../web/answer
	serve_script ../web
	helper_pids+=("$server_pid")
	start_task a --host-port "80:$server_port" &
	first=$!
	start_task b --repo ../other
	wait "$first"
	assert_equal "$( (task_field a .pids.supervisor && task_field b .pids.supervisor) | sort)" \
		"$waiting"
	assert_equal "$(pool length)" 2
	vmrun standby 0
	assert_equal "$(supervisors | sort)" "$waiting"

	look='hostname; ls -A /shares/*; sudo dmesg | grep -c "reseeded by the host"'
	assert_equal "$(in_task a "$look")" $'a\n.git\nREADME\n1'
	assert_equal "$(in_task b "$look")" $'b\n.git\nREADME\n1'
	assert_equal "$(in_task a 'curl -s localhost')" 'from the host'
	run ! in_task b 'curl -s localhost'
	assert_equal "$(in_task b 'cat ~/.own')" 'read me'
	draw='head -c 16 /dev/urandom | od -x'
	[[ $(in_task a "$draw") != "$(in_task b "$draw")" ]]

	in_task a 'echo kept >file; git add file; git commit -qm Pushed; git push -q; echo x >~/own'
	assert_equal "$(bare log -1 --format=%s a/work)" Pushed
	vmrun stop a
	assert_equal "$(vmrun resume a -- cat file ../own </dev/null)" $'kept\nx'

	in_task b 'echo rescued >file; sync'
	pid=$(task_field b .pids.supervisor)
	kill -KILL "$pid"
	eventually 30 is_gone "$pid"
	assert_equal "$(task_field b .state)" crashed
	vmrun rescue b
	(cd ../other && assert_equal "$(bare show b/latest:file)" rescued)
	vmrun discard --purge --force a b
	assert_nothing_left
}

@test "other hiding or other limits boot cold, and so does a launch whose VM is dead" {
	echo private >notes
	standby 1
	pid=$(pool '.[0].pids.supervisor')

	assert_equal "$(run_vm --name hider --hide notes -- ls /shares/project </dev/null)" README
	run ! was_claimed hider
	assert_equal "$(pool '.[].pids.supervisor')" "$pid"
	standby 1 --limit open-files=100 >/dev/null
	pool_is 'ready ready'

	kill -KILL "$pid"
	eventually 30 is_gone "$pid"
	assert_contains "$(vmrun gc --dry-run)" standby
	run_vm --name cold -- true </dev/null
	run ! was_claimed cold
	assert_equal "$(pool 'map(.limits | length) | sort | join(" ")')" '0 1'
	vmrun discard --purge --force hider cold
	vmrun standby 0
	assert_nothing_left
}

@test "a VM that does not answer costs one wait, and the rest of the pool stays" {
	standby 2
	mapfile -t frozen < <(pool '.[].pids.qemu')
	kill -STOP "${frozen[@]}"
	run_vm --name cold -- true </dev/null
	run ! was_claimed cold
	assert_equal "$(ps -o pid= -p "${frozen[*]}" | wc -l)" 1

	# It waits for the replacement, which it did not start.
	standby 2
	pool_is 'ready ready'
}

@test "standby 0 is not undone by a launch that is under way" {
	mkdir ../gate
	printf '#!/bin/sh\nuntil [ -e /shares/gate/open ]; do sleep 0.2; done\n' >../wait.sh
	standby 1
	run_vm --name t --share ../gate --user-data ../wait.sh -- true </dev/null &
	launcher=$!
	eventually 60 was_claimed t
	vmrun standby 0
	touch ../gate/open
	wait "$launcher"
	pool_is ''
}

@test "an untrusted project cannot ask for VMs, and nobody for too many" {
	echo 'standby: 1' >.vmrun.yaml
	run -125 run_vm -- true
	assert_contains "$output" "may not set 'standby'"
	run -2 vmrun standby 17
	assert_contains "$output" 'from 0 to 16'
	pool_is ''
}

@test "a VM that has waited long enough ends, and leaves nothing" {
	pid=$(VMRUN_STANDBY_IDLE=5s standby 1 --json | jq -e '.[0].pids.supervisor')
	eventually 60 is_gone "$pid"
	assert_nothing_left
}
