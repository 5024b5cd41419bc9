#!/usr/bin/env bats
# An installed vmrun works for an ordinary user, whoever runs these tests.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load helpers

# Belongs to nobody: Debian reserves it, and so it has no name, home or group.
stranger=65533

teardown() {
	[[ -z ${area-} ]] || rm -rf "$area"
}

# Copies all that the suites need to $area, as the user may be unable to read it where it is.
stage() {
	area=$(mktemp -d /tmp/vmrun-test.XXXXXX)
	cmake --install "$build_dir" --prefix "$area/prefix" >/dev/null
	mkdir -p "$area"/{tests,tmp,data/vmrun/images}
	cp -r "$source_dir/tests/e2e" "$area/tests"
	cp -r "$XDG_DATA_HOME/vmrun/images/$(vmrun image build)" "$area/data/vmrun/images"
}

@test "installed, and with no special group, the main job works and shares stay read-only" {
	[[ -e $build_dir/cmake_install.cmake ]] || skip "$build_dir is not a build"
	stage
	become=()
	if ((EUID == 0)); then
		# The installation stays root's, as a real one would.
		chmod -R a+rX "$area"
		chown -R "$stranger:$stranger" "$area"/{tmp,data}
		become=(setpriv --reuid "$stranger" --regid "$stranger" --clear-groups)
	fi

	run -0 "${become[@]}" env --ignore-environment --chdir="$area" \
		PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8 TMPDIR="$area/tmp" \
		VMRUN_BUILD_DIR="$area/prefix" VMRUN_TEST_DATA="$area/data" \
		bats --tap --print-output-on-failure \
		--filter '^(a pushed commit is fetched|guest root cannot write)' \
		tests/e2e/handoff.bats tests/e2e/shares.bats 3>&-
	# A test that is renamed must not drop out unnoticed.
	assert_equal "${lines[0]}" 1..2
}
