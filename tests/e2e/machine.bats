#!/usr/bin/env bats
# The guest is an ordinary Debian machine, to a build or a test suite.

load helpers

@test "a guest has the devices and mounts of a Debian machine" {
	start_task t

	in_task t ': <>/dev/fuse; : <>/dev/net/tun'
	assert_equal "$(in_task t 'truncate -s 1M /tmp/disk; sudo losetup --find --show /tmp/disk')" /dev/loop0
	run -0 in_task t 'findmnt --raw --output TARGET,FSTYPE,PROPAGATION'
	assert_contains "$output" '/ ext4 shared'
	assert_contains "$output" '/dev/mqueue mqueue'
	assert_contains "$output" '/sys/fs/cgroup cgroup2'
	assert_equal "$(in_task t 'unshare --map-root-user --mount --net id -u')" 0

	# A job outlives the exec that started it, though nobody reads what it prints.
	in_task t 'mkfifo /tmp/go; (read -r _ </tmp/go; echo late; echo late >&2; touch /tmp/lived) &'
	in_task t 'echo >/tmp/go'
	eventually 60 in_task t 'test -e /tmp/lived'
}
