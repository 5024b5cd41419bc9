#!/usr/bin/env bats
# Work outlives a dead VM, a dead host, a full disk and the tasks around it.

load helpers

kill_vm() {
	local supervisor

	supervisor=$(task_field "$1" .pids.supervisor)
	kill -KILL "$(task_field "$1" ".pids.$2")"
	eventually 60 is_gone "$supervisor"
}

@test "rescue saves the synced work of a killed VM, and leaves its disk as it was" {
	start_task t
	assert_equal "$(task_field t .unsaved)" false
	in_task t 'echo committed >a && git add a && git commit -qm a && echo loose >b && sync'
	assert_equal "$(task_field t .unsaved)" true
	kill_vm t qemu
	assert_equal "$(task_field t '"\(.state) \(.unsaved)"')" 'crashed true'
	run -125 vmrun wait t
	assert_contains "$output" 'vmrun rescue t'

	before=$(sha1sum "$state_dir/tasks/t/disk.qcow2")
	vmrun rescue t
	assert_equal "$(bare show t/latest:a t/latest:b)" $'committed\nloose'
	assert_equal "$(sha1sum "$state_dir/tasks/t/disk.qcow2")" "$before"
	assert_equal "$(task_field t '"\(.state) \(.unsaved) \(.commits)"')" 'crashed false 2'
	vmrun discard t
	assert_no_vm_left
}

@test "after the host goes down, ls tells the truth, resume works, and discard saves first" {
	start_task t
	in_task t 'echo first >a && sync'
	kill_vm t supervisor
	[[ -S $state_dir/tasks/t/control ]]
	assert_equal "$(task_field t '"\(.state) \(.pids.supervisor)"')" 'crashed null'
	run -125 vmrun exec t -- true
	assert_contains "$output" 'vmrun resume -d t'

	vmrun resume --detach t -- sleep infinity </dev/null
	in_task t 'echo second >>a && sync'
	kill_vm t supervisor
	vmrun discard t
	assert_equal "$(bare show t/latest:a)" $'first\nsecond'
	assert_no_vm_left
}

@test "when a worker dies, even unsynced work reaches the disk and can be saved" {
	start_task t
	in_task t 'echo unsynced >a'
	supervisor=$(task_field t .pids.supervisor)
	kill -KILL "$(worker_pid t vmrun-vsock)"
	eventually 60 is_gone "$supervisor"
	vmrun discard t
	assert_equal "$(bare show t/latest:a)" unsynced
}

@test "if a save fails, --rm and discard keep the disk and say why, until forced" {
	start_task t --rm
	in_task t 'echo precious >a'
	chmod a-w "$state_dir"/projects/*/objects/t/pack
	run -1 vmrun discard t
	assert_contains "$output" 'could not be saved'
	assert_contains "$output" 'Permission denied'
	assert_contains "$output" 'vmrun discard --force t'
	[[ -f $state_dir/tasks/t/disk.qcow2 ]]
	assert_equal "$(task_field t '"\(.state) \(.unsaved)"')" 'stopped true'
	run -1 vmrun discard --purge t
	vmrun discard --force --purge t
	assert_nothing_left
}

@test "a stopped task resumes whole after another was purged and gc ran" {
	run_vm --name gone -- sh -c 'echo shared >a && git add a && git commit -qm a && git push -q'
	start_task kept --from gone
	in_task kept 'echo loose >b; echo ignored >~/c'
	vmrun stop kept
	assert_equal "$(task_field kept '"\(.state) \(.unsaved)"')" 'stopped false'
	vmrun discard --purge gone
	git commit -q --amend -m rewritten && git reflog expire --expire=now --all && git gc -q --prune=now
	vmrun gc

	run -0 vmrun resume kept -- sh -c 'git fsck --no-dangling && cat README a b ~/c && git push -q'
	assert_equal "${lines[*]}" 'read me shared loose ignored'
	bare fsck --strict
	vmrun fetch kept
	vmrun discard --purge kept
	run -0 vmrun gc --json
	assert_equal "$(jq -r '.[].kind' <<<"$output")" project
	assert_silent find "$state_dir" -type f -size +0
}

@test "a full guest disk is named, and what was saved before is intact" {
	VMRUN_SAVE_INTERVAL=1s start_task t --disk 512M
	in_task t 'echo early >a'
	eventually 60 bare cat-file -e t/latest:a
	in_task t 'echo late >b; sudo sh -c "fallocate -l 1G /fill; cat /dev/zero >/rest" || true'
	run ! in_task t 'head -c 1M /dev/zero >c'
	assert_contains "$output" 'No space left on device'

	if vmrun stop t 2>../err; then
		assert_equal "$(bare show t/latest:b)" late
	else
		assert_contains "$(cat ../err)" "disk is full"
	fi
	assert_equal "$(bare show t/latest:a)" early
}

# Puts the task store on a small tmpfs, in namespaces that vmrun and git then run in.
use_small_store() {
	mkdir -p "$state_dir" ../bin
	# shellcheck disable=SC2016 # for the inner shell
	unshare --map-root-user --mount sh -c \
		'mount -t tmpfs -o size=48m small "$0" && echo ready && exec sleep "$1"' \
		"$state_dir" "$vm_timeout_s" >../holder 3>&- &
	helper_pids+=($!)
	eventually 10 grep -q ready ../holder
	for program in vmrun git; do
		# shellcheck disable=SC2016
		printf '#!/bin/bash\nexec nsenter -t %d -U -m --preserve-credentials --wdns="$PWD" -- %q "$@"\n' \
			$! "$(type -P "$program")" >"../bin/small-$program"
	done
	chmod +x ../bin/*
	ln -s small-vmrun ../bin/vmrun
	export PATH=$BATS_TEST_TMPDIR/bin:$PATH
}

@test "a full host disk is named, and what was saved before is intact" {
	use_small_store
	start_task t
	in_task t 'echo early >a && git add a && git commit -qm a && git push -q && sync'
	run -125 in_task t 'head -c 100M /dev/zero | tr "\0" x >~/big; sync'
	assert_contains "$output" "the host's disk is full"
	assert_contains "$(task_field t '"\(.state) \(.error)"')" "crashed the host's disk is full"

	run -1 vmrun discard t
	assert_contains "$output" 'Its disk is kept'
	vmrun discard --force t
	clone=$(vmrun remote)
	small-git --git-dir="$clone" fsck --strict
	assert_equal "$(small-git --git-dir="$clone" show t/work:a)" early
}
