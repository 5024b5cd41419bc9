#!/usr/bin/env bats
# The end-to-end suites that CI has no time for.
# shellcheck disable=SC2154 # the helpers set variables

load ../e2e/helpers

@test "the slow end-to-end suites pass" {
	"$source_dir/scripts/test" "$build_dir" -R '^slow-'
}
