# For suites that build and remove images.
# shellcheck disable=SC2154 # the helpers set variables

# Gives the test a store of its own, which starts with the shared default image.
use_own_images() {
	local shared=$XDG_DATA_HOME/vmrun base

	base=$shared/images/$(vmrun image build)
	export XDG_DATA_HOME=$BATS_TEST_TMPDIR/data
	images=$XDG_DATA_HOME/vmrun/images
	mkdir -p "$images"
	cp -al "$base" "$images" 2>/dev/null || cp -af --sparse=always "$base" "$images"
	[[ ! -d $shared/capabilities ]] || cp -r "$shared/capabilities" "$images/.."
}

build_image() {
	vmrun image build --accel "${VMRUN_TEST_ACCEL:-tcg}" "$@"
}

# image_field NAME FILTER: part of `vmrun image ls --json`.
image_field() {
	vmrun image ls --json | jq -r --arg name "$1" ".[] | select(.names | index(\$name)) | $2"
}

count_layers() {
	find "$images" -maxdepth 1 -name 'layer-*' | wc -l
}

build_supervisors() {
	supervisors_with " $images/.stage-"
}

assert_no_build_left() {
	assert_silent build_supervisors
	assert_silent find "$images" -name '.stage-*'
}
