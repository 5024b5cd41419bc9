#!/usr/bin/env bats
# A sample of tests/long/crashes.bats. It boots no VM.

load helpers

@test "a sample of the calls that change the disk fail, are killed and lose power" {
	"$source_dir/tests/crash/each-call" "$BATS_TEST_TMPDIR" 37
}

@test "a few random kills and power cuts lose nothing" {
	"$source_dir/tests/crash/at-random" "$BATS_TEST_TMPDIR" 3 5
}

@test "without its syncs, a push is lost" {
	IGNORED_SYNCS='*' run -1 "$source_dir/tests/crash/each-call" "$BATS_TEST_TMPDIR" 1000 push
	assert_contains "$output" 'lost: ref refs/heads/t/work'
}
