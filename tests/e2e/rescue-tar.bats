#!/usr/bin/env bats
# The last resort: copying a dead VM's home folder out through libguestfs.

load helpers

@test "rescue --tar finds uncommitted and ignored files on a killed VM's disk" {
	local archive=$BATS_TEST_TMPDIR/rescued.tar disk sum names

	echo ignored >.gitignore
	git add .gitignore
	git commit -qm 'Ignore a file'
	start_task t
	in_task t 'echo draft >uncommitted; echo cache >ignored; chmod 4755 ignored; sync'
	kill -KILL "$(task_field t .pids.qemu)"
	run vmrun wait t
	eventually 30 has_no_supervisor
	disk=$(find "${state_dir:?}/tasks" -name '*.qcow2')
	sum=$(sha1sum <"$disk")
	names=$(find "$state_dir/tasks" | sort)

	mkdir "$BATS_TEST_TMPDIR/elsewhere"
	TMPDIR=$BATS_TEST_TMPDIR/elsewhere XDG_RUNTIME_DIR=$BATS_TEST_TMPDIR/elsewhere \
		vmrun rescue --tar "$archive" t
	assert_equal "$(tar -xOf "$archive" agent/repo/uncommitted)" draft
	assert_equal "$(tar -xOf "$archive" agent/repo/ignored)" cache
	assert_contains "$(tar -tvf "$archive" agent/repo/ignored)" -rwxr-xr-x
	assert_contains "$(tar -tf "$archive")" agent/repo/.git/HEAD
	assert_equal "$(sha1sum <"$disk")" "$sum"

	echo mine >"$archive"
	run ! vmrun rescue --tar "$archive" t
	assert_contains "$output" exists
	assert_equal "$(<"$archive")" mine

	assert_equal "$(find "$state_dir/tasks" | sort)" "$names"
	assert_silent ls -A "$BATS_TEST_TMPDIR/elsewhere"
	assert_silent users_of "$disk"
}

has_no_supervisor() {
	[[ -z $(supervisors) ]]
}

# The descriptors, of any process, that lead to a file.
users_of() {
	local fd

	for fd in /proc/[0-9]*/fd/*; do
		if [[ $fd -ef $1 ]]; then
			echo "$fd"
		fi
	done
}
