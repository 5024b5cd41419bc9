#!/usr/bin/env bats
# The main job on a real project: vmrun's own. Emulated, the build in the guest takes most of an hour.
# shellcheck disable=SC2154,SC2016 # the helpers set variables; others expand what is quoted

load ../e2e/helpers
load fresh

# The user's next step, in the clone.
user() {
	in_root "cd vmrun; PATH=\$PWD/build/bin:\$PATH; $1"
}

@test "on Debian 13 a task changes and builds vmrun, and its work becomes a signed commit" {
	make_root trixie
	clone_into_root
	copy_image_into_root
	user "./bootstrap build
		sudo apt-get install --yes --no-install-recommends openssh-client
		$(declare -f sign_with_ssh); sign_with_ssh"

	run -0 user 'vmrun run --name own --allow @apt --timeout 100m -- sh -ec "
		sed -i \"s/Greet the reader/Greet everyone/\" scripts/demo
		git commit -qam \"Greet everyone in the demo\"
		scripts/install-packages build
		scripts/build build -DBUILD_TESTING=OFF -DCMAKE_BUILD_TYPE=Debug
		build/bin/vmrun --version
		git push -q"'
	built=$output

	user 'vmrun fetch own'
	assert_contains "$built" "(commit $(user 'git rev-parse vmrun/own/work'))"
	run -0 user 'vmrun review own'
	assert_contains "$output" "+show vmrun pick hello --branch greeting --all --message 'Greet everyone'"

	user 'vmrun pick own --branch mine --all -m "Greet everyone"; git verify-commit mine'
	assert_equal "$(user 'git diff --name-only HEAD mine; git log -1 --format=%an mine')" \
		$'scripts/demo\nNewcomer'

	user 'vmrun discard --purge own'
	assert_equal "$(user 'vmrun ls --all --json; git status --short')" '[]'
	assert_silent find "$home"/.local/state/vmrun/{tasks,projects/*/objects} -mindepth 1
}
