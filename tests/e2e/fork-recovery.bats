#!/usr/bin/env bats
# Forks of tasks that are not running, and forks that go wrong.
# shellcheck disable=SC2154 # the helpers and `run` set variables
# shellcheck disable=SC2016 # scripts are for the guest's shell

load helpers

fork() {
	vmrun fork "$@" </dev/null
}

backing_files() {
	jq .backing_files "$state_dir/tasks/$1/task.json"
}

has_no_supervisor() {
	[[ -z $(supervisors) ]]
}

crash() {
	kill -KILL "$(task_field "$1" .pids.supervisor)"
	eventually 30 has_no_supervisor
}

# hold_up_qemu_img NAME: from now on, making a disk of that name waits while the file ../held exists.
hold_up_qemu_img() {
	local bin=$BATS_TEST_TMPDIR/bin

	mkdir "$bin"
	cat >"$bin/qemu-img" <<-END
		#!/bin/sh
		case "\$*" in *$1*)
			touch '$BATS_TEST_TMPDIR/reached'
			while [ -e '$BATS_TEST_TMPDIR/held' ]; do sleep 0.1; done
		esac
		exec '$(command -v qemu-img)' "\$@"
	END
	chmod +x "$bin/qemu-img"
	PATH=$bin:$PATH
}

@test "work is safe to purge only while a relative has it, and idle forks share one snapshot" {
	run_vm --name a -- sh -c 'git commit -q --allow-empty -m Work; echo draft >draft' </dev/null
	run -7 fork a --name b -- sh -c 'cat draft; exit 7'
	assert_equal "$output" draft
	fork a --name idle -- true
	assert_equal "$(backing_files a)" 1
	vmrun discard idle
	[[ ! -e $state_dir/tasks/idle ]]

	fork b --name c -- true
	assert_equal "$(backing_files c)" 2
	vmrun discard --purge b
	vmrun discard --purge a
	run ! vmrun discard --purge c
	assert_contains "$output" 'exists nowhere else'
	assert_equal "$(vmrun resume c -- sh -c 'cat draft; git log -1 --format=%s' </dev/null)" $'draft\nWork'

	run ! fork c --name c
	assert_contains "$output" 'already a task called c'
	vmrun discard c
	run ! fork c
	assert_contains "$output" 'was discarded'
	assert_no_vm_left
}

@test "a crashed task is forked, and both are rescued from all of their layers" {
	start_task a
	in_task a 'echo lower >lower; sync'
	crash a
	fork a --name b -d -- sleep infinity
	in_task b 'echo upper >upper; sync'
	crash b

	vmrun rescue a
	assert_equal "$(bare ls-tree --name-only a/latest)" $'README\nlower'
	vmrun discard --purge --force a
	vmrun rescue --tar ../b.tar b
	assert_equal "$(tar -xOf ../b.tar agent/repo/lower agent/repo/upper | sort)" $'lower\nupper'
	vmrun discard b
	assert_equal "$(bare show b/latest:lower b/latest:upper)" $'lower\nupper'
	assert_no_vm_left
}

@test "the original thaws and loses nothing if a fork is killed, or takes too long" {
	local pid status=0

	hold_up_qemu_img staged
	start_task a
	in_task a 'echo 1 >count'

	touch ../held
	"$build_dir/bin/vmrun" fork a --name b -- true </dev/null &
	pid=$!
	eventually 60 test -e ../reached
	kill -KILL "$pid"
	rm ../held ../reached
	in_task a 'echo 2 >>count'

	# This writer's connection is open before the supervisor is held up.
	mkfifo ../input
	vmrun exec a -- sh -c 'echo ready; read -r line; echo 3 >>count; echo thawed' <>../input >../output &
	eventually 60 grep -q ready ../output
	touch ../held
	fork a --name b -- true 2>../errors &
	pid=$!
	eventually 60 test -e ../reached
	echo go >../input
	eventually 60 grep -q thawed ../output
	rm ../held
	wait "$pid" || status=$?
	assert_equal "$status" 125
	assert_contains "$(<../errors)" 'thawed before the snapshot was done'
	assert_equal "$(ls "$state_dir/tasks")" a

	assert_equal "$(fork a --name b -- cat count)" $'1\n2\n3'
	in_task a 'echo 4 >>count; sync'
	crash a
	assert_equal "$(vmrun resume a -- cat count </dev/null)" $'1\n2\n3\n4'
}

@test "a fork that dies before its command leaves a task that holds nothing, and frees its name" {
	local pid

	run_vm --name a -- sh -c 'echo work >draft' </dev/null
	# As the first release stored it, with no base of its own.
	rm -r "$state_dir"/projects/*/bases
	hold_up_qemu_img tasks/b/disk.qcow2
	for cleanup in gc 'discard b' 'fork a --name b -- git fsck'; do
		touch ../held
		"$build_dir/bin/vmrun" fork a --name b -- true </dev/null &
		pid=$!
		eventually 60 test -e ../reached
		kill -KILL "$pid"
		wait "$pid" || true
		rm ../held ../reached

		run ! vmrun discard --purge a
		assert_contains "$output" 'exists nowhere else'
		run ! vmrun resume b -- true
		assert_contains "$output" 'never got as far as its command'
		# shellcheck disable=SC2086 # it is several words
		PATH=${PATH#*:} vmrun $cleanup </dev/null
		[[ $cleanup == fork* || $(ls "$state_dir/tasks") == a ]]
	done
	assert_equal "$(bare show b/latest:draft)" work
	vmrun discard a b
	assert_no_vm_left
}

@test "at the limit on layers, a running task is refused and a stopped one is copied" {
	local dir=$state_dir/tasks/a

	run_vm --name a -- sh -c 'echo lowest >file' </dev/null
	mkdir "$dir/backing"
	for n in {0..31}; do
		mv "$dir/disk.qcow2" "$dir/backing/$n.qcow2"
		qemu-img create -q -f qcow2 -u -b below -F qcow2 "$dir/disk.qcow2" 2G
	done
	jq '.backing_files = 32' "$dir/task.json" >../task.json
	mv ../task.json "$dir/task.json"

	vmrun resume -d a -- sleep infinity </dev/null
	run ! fork a --name b -- true
	assert_contains "$output" 'vmrun stop a'
	in_task a 'echo top >>file'
	vmrun stop a
	assert_equal "$(fork a --name b -- cat file)" $'lowest\ntop'
	assert_equal "$(backing_files a) $(backing_files b)" '32 32'
}

@test "two forks at once of a busy writer each get one moment's files, and a fork's disk can grow" {
	# Nothing is synced, and `second` is never ahead of `first`, nor more than one behind.
	local check='[ -s second ] && expr $(wc -l <first) - $(wc -l <second) "<" 2 "&" $(wc -l <first) ">=" $(wc -l <second)'
	local pid

	run_vm -d --name a -- sh -c 'while :; do echo >>first; echo >>second; sleep 0.05; done' </dev/null
	eventually 60 in_task a 'test -s second'
	fork a --name b -- sh -c "$check" &
	pid=$!
	fork a --name c -- sh -c "$check"
	wait "$pid"
	in_task a 'touch alive'
	vmrun discard --purge --force a b
	assert_equal "$(vmrun resume c --disk 3G -- sh -c "$check; cat /sys/block/vda/size" </dev/null)" \
		$'1\n6291456'
}
