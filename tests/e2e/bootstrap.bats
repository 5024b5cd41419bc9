#!/usr/bin/env bats
# ./bootstrap and the build, on machines and trees other than this one.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load helpers

# path_without PATTERN...: a folder for PATH, which has every program of this machine but those.
path_without() {
	local bin=$BATS_TEST_TMPDIR/bin pattern

	rm -rf "$bin"
	mkdir "$bin"
	ln -s /usr/bin/* "$bin"
	for pattern; do
		find "$bin" -name "$pattern" -delete
	done
	echo "$bin"
}

@test "without apt, what is missing is named for Fedora and Arch, and nothing else stops it" {
	run -0 env PATH="$(path_without 'apt*' 'dpkg*')" "$source_dir/scripts/install-packages" build run
	assert_empty output

	run -1 env PATH="$(path_without 'apt*' 'dpkg*' ninja qemu-img)" "$source_dir/bootstrap" demo
	assert_contains "$output" 'this machine lacks ninja qemu-img'
	assert_contains "$output" 'sudo dnf install ninja-build qemu-img'
	assert_contains "$output" 'sudo pacman -S --needed ninja qemu-img'
}

@test "without apt, building the default image names the step to take, and that step works" {
	image=$XDG_DATA_HOME/vmrun/images/$(vmrun image build)
	PATH=$build_dir/bin:$(path_without 'apt*' 'dpkg*' mmdebstrap)
	XDG_DATA_HOME=$HOME/.local/share

	run ! vmrun image build
	assert_contains "$output" 'on a Debian machine or VM'

	mkdir -p "$XDG_DATA_HOME/vmrun/images"
	cp -r "$image" "$XDG_DATA_HOME/vmrun/images"
	run -0 run_vm --rm -- cat README
	assert_equal "$output" 'read me'
}

# named_commit TREE: what --version would say of a build of that tree.
named_commit() {
	cmake -DSOURCE="$1" -DHEADER="$HOME/commit.h" -P "$1/cmake/Commit.cmake"
	cut -d '"' -f 2 "$HOME/commit.h"
}

@test "the version names the commit of a clone, of a changed clone and of an archive" {
	[[ $(vmrun --version) =~ ^vmrun\ [0-9.]+\ \(commit\ ([0-9a-f]{40}(-dirty)?|unknown)\)$ ]]

	mkdir cmake ../archive
	cp "$source_dir/.gitattributes" .
	# In an archive of vmrun itself, git has filled this in already.
	# shellcheck disable=SC2016 # for git
	sed -E 's/"[0-9a-f]{40}"/"$Format:%H$"/' "$source_dir/cmake/Commit.cmake" >cmake/Commit.cmake
	git add .
	git commit -qm 'Add the script'
	git tag -am 'A tag' v1
	commit=$(git rev-parse HEAD)
	assert_equal "$(named_commit "$PWD")" "$commit"

	git archive HEAD | tar -x -C ../archive
	assert_equal "$(named_commit "$PWD/../archive")" "$commit"

	echo more >>README
	assert_equal "$(named_commit "$PWD")" "$commit-dirty"
}
