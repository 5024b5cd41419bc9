#!/usr/bin/env bats
# A whole home folder, as the last release left it, opens: see tests/samples/make-store.

load helpers

open_home() {
	home=$BATS_TEST_TMPDIR/sample
	mkdir "$home"
	tar -C "$home" --no-same-owner -xzf "$source_dir/tests/samples/store-2.tar.gz"
}

# at_home COMMAND...: runs it in the sample's checkout, with the sample at the path it was made at.
at_home() {
	env -u XDG_DATA_HOME HOME=/mnt timeout 120 unshare --map-root-user --mount \
		sh -ec 'mount --bind "$0" /mnt; cd /mnt/project; exec "$@"' "$home" "$@"
}

image_kinds() {
	at_home vmrun image ls --json | jq -r 'map(.id | sub("-.*"; "")) | sort | join(" ")'
}

@test "its images keep their names, and stay for as long as a task's disk stands on them" {
	open_home
	assert_equal "$(image_kinds)" 'default imported layer'
	assert_equal "$(at_home vmrun image ls --json | jq -c '[.[].names[]] - ["default"] | sort')" \
		'["small","tools"]'

	at_home vmrun image rm small
	at_home vmrun image prune
	at_home vmrun gc
	assert_equal "$(image_kinds)" 'default layer'
	run -0 at_home vmrun show --json exited
	assert_equal "$(jq -r .state <<<"$output")" exited
	[[ -s $home/.local/share/vmrun/images/$(jq -r .image <<<"$output")/layer.qcow2 ]]
}

@test "its approval holds until the file changes" {
	open_home
	run -0 at_home vmrun trust </dev/null
	echo 'share: [/usr]' >>"$home/project/.vmrun.yaml"
	run -1 at_home vmrun trust </dev/null
}

@test "its review is remembered, and its unfinished pick goes on" {
	open_home
	assert_equal "$(at_home vmrun review --json exited | jq -c '[.files[].path]')" '["a","b"]'
	assert_equal "$(at_home vmrun review --json --since-last exited | jq -c .files)" '[]'

	quit_once_asked() { eventually 60 grep -qs 'Into which commit' ../screen && printf q; }
	run -1 at_home script -qfec 'vmrun pick exited --branch mine' "$PWD/../screen" \
		< <(quit_once_asked)
	assert_contains "$output" 'Item 2 of 2'
	assert_contains "$output" 'commit 2: 1 | undecided: 1'
}

@test "its work is fetched, and is not purged before that" {
	open_home
	run -1 at_home vmrun discard --purge discarded
	at_home vmrun fetch exited discarded
	assert_equal "$(at_home git show vmrun/exited/work:a vmrun/discarded/latest:b)" $'pushed\nloose'
	at_home git fsck --strict
	at_home vmrun discard --purge exited discarded
	assert_equal "$(at_home vmrun ls --all --json)" '[]'
}
