#!/usr/bin/env bats
# Runs before the other suites, and leaves the image that they share.

load ../helpers

@test "the first task builds the default image, and says so" {
	rm -rf "$XDG_DATA_HOME"
	run -0 --separate-stderr run_vm --rm -- sh -c 'git --version && curl --version && sudo id -u'
	assert_contains "$stderr" 'image'
	assert_contains "$output" 'git version'
	assert_equal "${lines[-1]}" 0
}

@test "an image that is built is not built again" {
	run -0 --separate-stderr vmrun image build
	assert_empty stderr
	[[ -d $XDG_DATA_HOME/vmrun/images/$output ]]
}
