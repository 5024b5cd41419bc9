#!/usr/bin/env bats
# That the benchmark works. What it measures is not judged here.

load helpers

@test "a row is reported beside its floor, as a table, as JSON and as a chart" {
	VMRUN_BUILD_DIR=$build_dir VMRUN_TEST_ACCEL=tcg VMRUN_BENCH_JSON=$PWD/out.json \
		run -0 "$source_dir/tests/bench/run" 1 exec

	assert_contains "$output" 'accelerator tcg'
	assert_contains "$output" 'exec -- true / bare QEMU'
	jq --exit-status '.failed == [] and (.results | length) == 1 and (.results[0] |
		.ratio == .vmrun.median / .floor.median and .met == (.ratio <= .target))' out.json
	assert_contains "$(<out.svg)" '>exec -- true / bare QEMU</text>'
}

@test "an unknown row is refused, and the rows are named" {
	VMRUN_BUILD_DIR=$build_dir run -1 "$source_dir/tests/bench/run" lunch
	assert_contains "$output" "there is no row 'lunch'"
	assert_contains "$output" 'The rows are: launch'
}
