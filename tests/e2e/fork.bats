#!/usr/bin/env bats
# Forking a running task. fork-recovery.bats has the other states, and what goes wrong.
# shellcheck disable=SC2154 # the helpers and `run` set variables
# shellcheck disable=SC2016 # scripts are for the guest's shell

load helpers

@test "a fork has the original's files, branches and policy as its own, and outlives it" {
	local backing=$state_dir/tasks/a/backing/0.qcow2 sum pushed

	mkdir ../notes
	echo shared >../notes/file
	start_task a --share ../notes --env COLOUR=red
	in_task a 'git commit -q --allow-empty -m Pushed; git push -q origin work
		echo before >draft; touch .git/index.lock'
	pushed=$(bare rev-parse a/work)

	assert_equal "$(vmrun fork a --name b -d -- sleep infinity </dev/null)" b
	[[ $backing -ef $state_dir/tasks/b/backing/0.qcow2 ]]
	assert_equal "$(task_field b .forked_from)" a
	sum=$(sha1sum <"$backing")
	in_task a 'echo a >draft; sync'
	assert_equal "$(in_task b 'cat draft /shares/notes/file; echo $COLOUR $VMRUN_TASK; hostname')" \
		$'before\nshared\nred b\nb'
	in_task b 'echo b >draft; git add draft; git commit -qm Forked; git push -q origin work; sync'
	assert_equal "$(in_task a 'cat draft')" a
	assert_equal "$(sha1sum <"$backing")" "$sum"
	assert_equal "$(bare rev-parse a/work b/work~)" "$pushed"$'\n'"$pushed"
	assert_equal "$(bare log --format=%ae b/work -2)" $'agent@b.vmrun.invalid\nagent@a.vmrun.invalid'

	# In the original's sandbox, only the newest disk is still writable.
	assert_equal "$(awk '$5 ~ /disk.qcow2$|overlays/ && $6 ~ /^rw/ { sub(".*/vm/", "", $5); print $5 }' \
		"/proc/$(task_field a .pids.qemu)/mountinfo")" overlays/0

	vmrun discard --purge --force a
	vmrun gc
	assert_equal "$(in_task b 'echo 3 | sudo tee /proc/sys/vm/drop_caches; git fsck; cat README')" \
		$'3\nread me'
	bare fsck
	run ! vmrun discard --purge b
	assert_contains "$output" 'exists nowhere else'
	vmrun fetch b
	vmrun discard --purge b
	assert_nothing_left
}
