#!/usr/bin/env bats
# A store of each released format still opens, and gc takes from it only what it should.

load helpers

open_sample() {
	mkdir -p "$state_dir"
	tar -C "$state_dir/.." --no-same-owner -xzf "$source_dir/tests/samples/store-$1.tar.gz"
}

# edit_record TASK FILTER
edit_record() {
	jq "$2" "$state_dir/tasks/$1/task.json" >../record
	mv ../record "$state_dir/tasks/$1/task.json"
}

@test "a store of format 1 is listed, read, fetched and purged" {
	open_sample 1
	run -0 vmrun ls --all --json
	assert_equal "$(jq -c 'map([.name, .state, .exit_code, .accel, .commits, .unsaved])' <<<"$output")" \
		'[["discarded","discarded",3,"tcg",2,false],["exited","exited",3,"tcg",2,false]]'
	assert_equal "$(task_field exited '[.branches[].name] | join(" ")')" 'latest work'
	run -3 vmrun wait exited
	run -0 --separate-stderr vmrun logs discarded
	assert_equal "$output $stderr" 'out err'
	assert_contains "$(vmrun logs --events exited | jq -r .event | xargs)" 'boot push save'

	vmrun fetch exited discarded
	assert_equal "$(git show vmrun/exited/work:a vmrun/discarded/latest:b)" $'pushed\nloose'
	git fsck --strict
	vmrun discard --purge exited discarded
	assert_nothing_left
}

@test "gc purges a discarded task only after 30 days, and only once it is fetched" {
	open_sample 1
	collected() { vmrun gc --json "$@" | jq -r 'map("\(.kind) \(.name)") | join(",")'; }
	vmrun fetch discarded
	edit_record discarded ".repo = \"$PWD\" | .discarded_s = $((EPOCHSECONDS - 29 * 86400))"
	assert_silent collected

	edit_record discarded ".discarded_s -= 2 * 86400"
	assert_equal "$(collected --dry-run)" 'task discarded'
	tip=$(git rev-parse vmrun/discarded/latest)
	git update-ref -d refs/remotes/vmrun/discarded/latest
	assert_silent collected
	git update-ref refs/remotes/vmrun/discarded/latest "$tip"
	assert_equal "$(collected)" 'task discarded'
	assert_equal "$(vmrun ls --all --json | jq -r '.[].name')" exited
}

@test "a discard that was cut short reads as done, and can be repeated" {
	open_sample 1
	rm "$state_dir/tasks/exited/disk.qcow2"
	assert_equal "$(task_field exited .state)" discarded
	vmrun discard exited
	vmrun discard exited
	assert_equal "$(task_field exited '[.branches[].name] | join(" ")')" 'latest work'
}

@test "tasks that are run and discarded give their disk space back" {
	run_vm --rm -- true
	before=$(du -sk "$state_dir" | cut -f1)
	for ((n = 0; n < ${VMRUN_TEST_TASKS:-2}; n++)); do
		run_vm --name "t$n" -- sh -c 'head -c 5M /dev/urandom >~/.junk'
		vmrun discard "t$n"
	done
	assert_nothing_left
	(($(du -sk "$state_dir" | cut -f1) <= before + 16))
}
