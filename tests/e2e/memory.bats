#!/usr/bin/env bats
# What a guest's memory costs the host.

load helpers

# The pages of the file itself: QEMU's own count would also fall if it only unmapped them.
held_mib() {
	local memory

	memory=$(find "/proc/$qemu/fd" -lname '/memfd:memory-backend*' -print -quit)
	echo $(($(stat --dereference --format=%b "$memory") / 2048))
}

holds_under() {
	(($(held_mib) < $1))
}

@test "memory that the guest frees goes back to the host, and what it keeps stays whole" {
	start_task t
	qemu=$(task_field t .pids.qemu)
	kept=$(in_task t 'head -c 4M /dev/urandom | tee /dev/shm/kept | sha1sum')
	before=$(held_mib)

	in_task t 'head -c 200M /dev/zero >/dev/shm/freed'
	run ! holds_under $((before + 150))

	in_task t 'rm /dev/shm/freed'
	eventually 120 holds_under $((before + 50))
	assert_equal "$(in_task t 'sha1sum </dev/shm/kept')" "$kept"
}
