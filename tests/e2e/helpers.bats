#!/usr/bin/env bats
# The assertions themselves: none passes on a command that fails in silence.

load helpers

@test "assertions on text refuse to expect nothing" {
	assert_equal "$(pwd)" "$PWD"
	run -1 assert_equal "$(false)" ''
	run -1 assert_equal "$(false)" "$(false)"
	run -1 assert_contains anything "$(false)"
}

@test "assertions of absence take a variable that is set, or a command that succeeds" {
	local none='' some=text

	assert_empty none
	assert_lacks some other
	assert_silent true
	run ! assert_empty some
	run ! assert_lacks some ex
	run ! assert_empty "$(false)"
	run ! assert_lacks "$(false)" text
	run ! assert_lacks misspelt text
	run ! assert_silent echo text
	run ! assert_silent false
	run ! assert_silent eval 'false | cat'
}
