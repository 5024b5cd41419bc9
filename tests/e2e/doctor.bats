#!/usr/bin/env bats
# vmrun doctor. What it says of QEMU and of the sandboxes is in failures.bats and sandboxes.bats.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load helpers

# The names of the checks in $output that are a FAIL.
failed() {
	jq -r '.[] | select((.ok or .optional) | not).name' <<<"$output"
}

problem_of() {
	jq -r --arg name "$1" '.[] | select(.name == $name).problem' <<<"$output"
}

# without PROGRAM... -- COMMAND...: runs it where those programs cannot be run.
without() {
	# shellcheck disable=SC2016 # for the inner shell
	PATH=$PATH:/usr/sbin unshare --map-root-user --mount sh -ec '
		for program; do
			shift
			[ "$program" != -- ] || break
			mount --bind /dev/null "$(command -v "$program")"
		done
		exec timeout 300 "$@"' sh "$@"
}

@test "it ends by booting a VM, in which the user's settings play no part, and leaves nothing" {
	mkdir -p "$HOME/.config/vmrun" ../tmp
	printf 'standby: 2\nagent: no-such-agent\n' >"$HOME/.config/vmrun/config.yaml"
	cd "$HOME"
	TMPDIR=$BATS_TEST_TMPDIR/tmp run -0 vmrun doctor --accel "${VMRUN_TEST_ACCEL:-tcg}"
	assert_equal "$(tr -s ' ' <<<"${lines[-1]}")" 'ok boot a VM boots, reads a share and pushes'
	assert_silent ls -A "$BATS_TEST_TMPDIR/tmp"
	[[ ! -e $state_dir ]]
}

@test "a VM that does not boot is a failure, with the reason" {
	export XDG_DATA_HOME=$BATS_TEST_TMPDIR/data
	cp -r --sparse=always "${VMRUN_TEST_DATA:-$build_dir/test-data}" "$XDG_DATA_HOME"
	kernel=$XDG_DATA_HOME/vmrun/images/$(vmrun image build)/kernel
	chmod u+w "$kernel"
	dd if=/dev/zero of="$kernel" bs=1M count=1 conv=notrunc status=none
	run -1 vmrun doctor --json --accel tcg
	assert_equal "$(failed)" boot
	assert_contains "$(problem_of boot)" 'cannot start task doctor'
	problem=$(problem_of boot)
	assert_lacks problem ': cannot start task'
}

@test "all that is missing is named at once, with one command for each job, and no VM is booted" {
	run -1 without qemu-img mmdebstrap mke2fs supermin -- vmrun doctor --json
	assert_contains "$(problem_of qemu)" 'apt-get install qemu-utils'
	assert_contains "$(problem_of builder)" 'apt-get install mmdebstrap e2fsprogs'
	assert_contains "$(problem_of guestfs)" 'apt-get install libguestfs0 supermin'
	assert_equal "$(failed) $(problem_of boot)" 'qemu '
}

@test "with no image and no way to build one it fails, unless it is not to boot" {
	export XDG_DATA_HOME=$BATS_TEST_TMPDIR/no-images
	run -1 without mmdebstrap -- vmrun doctor --json
	assert_equal "$(failed)" boot
	assert_contains "$(problem_of image)" 'apt-get install mmdebstrap'
	run -0 vmrun doctor --json --no-boot
	assert_contains "$(problem_of image)" 'not built yet'
}

@test "a mistake in the settings is a failure, with its line" {
	mkdir -p "$HOME/.config/vmrun"
	printf 'memory: 4G\ncpus: many\n' >"$HOME/.config/vmrun/config.yaml"
	run -1 vmrun doctor --json
	assert_equal "$(failed)" settings
	assert_contains "$(problem_of settings)" 'config.yaml:2'
	run -2 vmrun doctor --accel xen
}

@test "a store that is no folder is a failure" {
	for variable in XDG_STATE_HOME XDG_DATA_HOME; do
		run -1 env "$variable=$PWD/README" vmrun doctor --json
		assert_equal "$(failed)" storage
		assert_contains "$(problem_of storage)" "$variable"
	done
}

has_booted() {
	[[ $(find "$BATS_TEST_TMPDIR/tmp" -name console.log) ]]
}

@test "Ctrl-C during the boot leaves nothing" {
	mkdir ../tmp
	set -m
	TMPDIR=$BATS_TEST_TMPDIR/tmp env --default-signal vmrun doctor --accel tcg >/dev/null &
	doctor=$!
	set +m
	eventually 60 has_booted
	kill -INT -- "-$doctor"
	wait "$doctor" || status=$?
	assert_equal "$status $(ls -A ../tmp)" '130 '
}
