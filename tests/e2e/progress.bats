#!/usr/bin/env bats
# A launch that takes long says what it is waiting for.

load helpers
load windows

teardown() {
	close_windows
	end_all_tasks
}

@test "a terminal shows that the user-data is still running" {
	printf '#!/bin/sh\nsleep 4m\n' >../slow
	open_window w 100 30
	enter w "vmrun run --accel ${VMRUN_TEST_ACCEL:-tcg} --cpus 1 --memory 512M --user-data ../slow -- true"
	await w 'waiting for the guest: user-data'
}
