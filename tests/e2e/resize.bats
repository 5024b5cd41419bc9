#!/usr/bin/env bats
# A task that runs out of memory or disk says so, and `resume` gives it more.
# shellcheck disable=SC2016,SC2154 # the guest's shell expands these; `run` sets variables

load helpers

hog='perl -e "push @all, q(x) x 1e7 while 1"'

@test "a task that ran out says what to type, and goes on with more" {
	run -3 --separate-stderr run_vm --name t --memory 256M --disk 512M --env KEPT=1 --env LEVEL=1 -- \
		sh -c "echo mine >~/.note; $hog; sudo sh -c 'fallocate -l 1G /fill; cat /dev/zero >/rest'; exit 3" </dev/null
	advice='vmrun resume --memory 512M --disk 1G t'
	assert_contains "$stderr" 'task t filled its disk (512M) and ran out of memory (256M)'
	assert_contains "$stderr" "$advice"
	for command in 'wait t' ls 'show t'; do
		# shellcheck disable=SC2086
		run vmrun $command
		assert_contains "$output" "$advice"
	done
	before=$(vmrun show --json t | jq -c 'del(.disk_use_bytes)')
	assert_equal "$(jq -c '[.out_of_memory, .disk_full, .exit_code]' <<<"$before")" '[true,true,3]'

	# Neither a refusal, nor a failure once the VM has booted, changes the task.
	run -125 vmrun resume --memory 1G --disk 256M t
	assert_contains "$output" 'a disk can only grow, and this one has 512M'
	run -125 vmrun resume --memory 1M t
	run -125 vmrun resume --env NOT_SET_HERE t
	VMRUN_SAVE_INTERVAL=bad run -125 vmrun resume --memory 300M --env LEVEL=3 --address-range 10.99.0.0/16 t -- true
	assert_contains "$output" VMRUN_SAVE_INTERVAL
	assert_equal "$(jq .address_range "$state_dir/tasks/t/task.json")" null
	assert_equal "$(vmrun show --json t | jq -c 'del(.disk_use_bytes)')" "$before"

	# With no terminal here, the shell still gets one, and so stays.
	$advice --cpus 1 --env LEVEL=2 --detach </dev/null
	run -0 in_task t 'echo $KEPT $LEVEL; cat ~/.note; fallocate -l 400M ~/.more; pgrep -c -t pts/0 bash
		awk "/MemTotal/ { print (\$2 > 400000) }" /proc/meminfo'
	assert_equal "${lines[*]}" '1 2 mine 1 1'
	assert_equal "$(task_field t '[.state, .memory_bytes, .disk_bytes, .out_of_memory, .disk_full] | tojson')" \
		'["running",536870912,1073741824,false,false]'

	# More for the VM would help neither a plain kill, nor one at a cgroup's own limit.
	run -137 in_task t 'kill -9 $$'
	assert_empty output
	run -137 vmrun exec --root t -- sh -ec 'cd /sys/fs/cgroup; echo +memory >cgroup.subtree_control
		mkdir small; echo 20M >small/memory.max; echo $$ >small/cgroup.procs; exec '"$hog" </dev/null
	assert_empty output
	run -137 in_task t "exec $hog"
	assert_contains "$output" 'vmrun stop t; vmrun resume --memory 1G t'
	assert_equal "$(task_field t .out_of_memory)" true
}

@test "a file system that refuses to grow still resumes, and a fork grows by itself" {
	run_vm --name t -- sh -c 'echo mine >~/.note' </dev/null
	vmrun fork --name copy t -- true </dev/null
	run -0 vmrun resume --disk 3G copy -- sh -ec 'fallocate -l 2200M ~/.more; rm ~/.more
		echo damage | sudo tee /sys/fs/ext4/vda/trigger_fs_error' </dev/null
	assert_equal "$(task_field t .disk_bytes)" $((2 << 30))

	run -0 --separate-stderr vmrun resume --disk 4G copy -- sh -c 'cat ~/.note' </dev/null
	assert_equal "$output" mine
	assert_contains "$stderr" 'warning: cannot grow the root file system'
}
