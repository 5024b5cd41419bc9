#!/usr/bin/env bats
# The host's state on a disk that fails, fills and loses power. It boots no VM.
#
#   VMRUN_TEST_SEED  chooses the steps, the moments and what survives a cut (1)

load ../e2e/helpers

crash=$source_dir/tests/crash

# Keeps the script's account in the test's output.
shown() {
	"$@" | sed 's/^/# /' >&3
	return "${PIPESTATUS[0]}"
}

# assert_noticed GLOB SCENE: the scene fails once the syncs of those paths are taken out.
assert_noticed() {
	IGNORED_SYNCS=$1 run -1 "$crash/each-call" "$(mktemp -d -p "$BATS_TEST_TMPDIR")" 1000 "$2"
	[[ $output == *'lost: '* || $output == *'back again: '* || $output == *'is damaged'* ]] ||
		fail "$output"
}

@test "each call that changes the disk meets ENOSPC, EIO and a kill, and each sync a power cut" {
	shown "$crash/each-call" "$BATS_TEST_TMPDIR" 1
}

@test "1,000 random kills and 100 power cuts lose nothing that was acknowledged" {
	shown "$crash/at-random" "$BATS_TEST_TMPDIR" 100 10
}

@test "the same fails when the syncs are taken out" {
	IGNORED_SYNCS='*' run -1 "$crash/at-random" "$BATS_TEST_TMPDIR" 100 10
	[[ $output == *'lost: '* || $output == *'is damaged'* ]] || fail "$output"
}

@test "the loss of each kind of sync alone is noticed" {
	assert_noticed '*.pack' push
	assert_noticed '*.idx' push
	assert_noticed '*/objects/t/pack' push
	assert_noticed '*/refs/*.lock' push
	assert_noticed '*/refs/heads/t' push
	assert_noticed '*/base.git/objects/pack' first_launch
	assert_noticed '*/task.json.new' end
	assert_noticed '*/tasks/t' end
	assert_noticed '*/tasks' purge
	assert_noticed '*/trust' revoke
	assert_noticed '*/checkout/.git/objects/pack' fetch
	assert_noticed '*/checkout/.git/refs/*.lock' fetch
	assert_noticed '*/checkout/.git/refs/remotes/vmrun' fetch
	assert_noticed '*/checkout/.git/objects/??/*' pick
	assert_noticed '*/checkout/.git/objects/??' pick
	assert_noticed '*/checkout/.git/refs/heads' pick
}
