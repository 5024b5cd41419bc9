#!/usr/bin/env bats
# Only --force deletes the last copy of any work. Most of these tasks have no VM.

load helpers

# begin TASK [OPTION...]: a task that has ended, and the clone that as_agent works in.
begin() {
	stand-in start "$@"
	stand-in end "$1"
	rm -rf "$BATS_TEST_TMPDIR/guest-$1"
	stand-in clone "$1" "$BATS_TEST_TMPDIR/guest-$1"
}

# as_agent TASK SCRIPT
as_agent() {
	(cd "$BATS_TEST_TMPDIR/guest-$1" && sh -ec "$2")
}

# deliver TASK FILE...: commits these files, pushes them, and saves.
deliver() {
	as_agent "$1" "for file in ${*:2}; do echo \$file >\$file; done; git add .; git commit -qm '$2'
		git push -qf origin work; git push -qf saves HEAD:refs/heads/latest"
}

# standing TASK: the WORK of ls, and whether the task has a last copy.
standing() {
	echo "$(vmrun ls --all | awk -v name="$1" '$1 == name { print $(NF - 4) }')" \
		"$(task_field "$1" .last_copy)"
}

# edit_record TASK FILTER
edit_record() {
	local record=$state_dir/tasks/$1/task.json

	printf '%s\n' "$(jq "$2" "$record")" >"$record"
}

# What gc removes a month from now.
collected() {
	local dir

	for dir in "$state_dir"/tasks/*; do
		edit_record "${dir##*/}" '.discarded_s |= ([., 1] | min)'
	done
	vmrun gc --json | jq -r 'map(select(.kind == "task").name) | join(" ")'
}

# assert_purge_refused TASK WORK
assert_purge_refused() {
	run -1 vmrun discard --purge "$1"
	assert_contains "$output" "exists nowhere else: $2"
	assert_contains "$output" "vmrun fetch $1"
}

tracked() {
	git for-each-ref --format='%(refname:lstrip=3)' refs/remotes/vmrun | xargs
}

@test "a purge is refused until the work is in the repository, by whatever way" {
	begin t
	deliver t a
	assert_purge_refused t 'latest, work'
	assert_equal "$(task_field t .state)" exited

	# That the objects are there is not enough.
	git fetch -q "$(vmrun remote)" t/work
	assert_purge_refused t 'latest, work'
	git merge -q FETCH_HEAD
	git commit -q --allow-empty -m Later
	assert_equal "$(standing t)" 'fetched false'
	vmrun discard --purge t

	begin forced
	deliver forced b
	vmrun discard --purge --force forced
	assert_nothing_left
}

@test "a task whose commits cannot be read is not taken for an empty one" {
	begin t
	deliver t a
	rm -f "$state_dir"/projects/*/objects/t/pack/*.idx
	run -1 vmrun discard --purge t
	assert_contains "$output" 'is missing'
	run -1 --separate-stderr vmrun ls --json
	assert_equal "$(jq -c '.[] | [.unfetched, .last_copy]' <<<"$output")" '[true,true]'
	run -1 vmrun discard t
	assert_contains "$output" 'vmrun discard --force t'
	[[ -e $state_dir/tasks/t/disk.qcow2 ]]
	vmrun discard --force t
	[[ ! -e $state_dir/tasks/t/disk.qcow2 ]]
	vmrun discard --purge --force t
}

@test "tips that were replaced or deleted are work, and fetch brings them" {
	begin t
	deliver t first
	vmrun fetch t
	as_agent t 'git reset -q --hard origin/base'
	deliver t second
	git fetch -q "$(vmrun remote)" t/work:mine
	git update-ref -d refs/remotes/vmrun/t/latest
	git update-ref -d refs/remotes/vmrun/t/work
	assert_equal "$(standing t)" 'unfetched true'
	assert_purge_refused t saved/replaced/

	vmrun fetch t
	vmrun discard --purge t
	assert_equal "$(git show "$(git for-each-ref --format='%(refname)' '**/saved/replaced/**'):first")" first
}

@test "earlier saves are work if the agent has undone everything" {
	begin t
	as_agent t 'echo a >a && git add a && git commit -qm a && git commit -q --allow-empty -m "vmrun save"
		git push -q saves HEAD:refs/heads/saved/journal'
	assert_purge_refused t saved/journal
	vmrun fetch t
	vmrun discard --purge t
	assert_equal "$(git show vmrun/t/saved/journal:a)" a
}

@test "when a name is used again, the older task's commits keep a ref unless they were merged" {
	for file in one two three; do
		begin t
		deliver t "$file"
		vmrun fetch
		vmrun discard --purge t
	done
	assert_equal "$(git show vmrun/t@1/work:one vmrun/t@2/work:two vmrun/t/work:three | xargs)" 'one two three'

	git merge -q vmrun/t/work
	begin t
	vmrun fetch
	assert_equal "$(tracked)" 't/latest t@1/latest t@1/work t@2/latest t@2/work'
}

@test "work that --from took over is kept by whichever task is the last to have it" {
	begin a
	deliver a precious
	begin copy --from a
	vmrun discard copy
	run ! vmrun show copy

	begin b --from a
	vmrun discard --purge a
	vmrun discard b
	assert_silent collected
	assert_purge_refused b latest
	assert_equal "$(bare show b/latest:precious)" precious
}

@test "gc keeps what a pick skipped, until later picks have taken or dropped it" {
	begin t
	deliver t a b c
	vmrun discard t
	vmrun pick t --branch one --plan - <<<'commits: [{message: A, files: [a]}]'
	assert_equal "$(standing t)" 'picked true'
	assert_silent collected
	assert_purge_refused t 'what a pick left of latest'
	assert_contains "$(vmrun show t)" 'what a pick left of latest'

	vmrun pick t --branch two --plan - <<<'{commits: [{message: B, files: [b]}], drop: [c]}'
	assert_equal "$(standing t)" 'picked false'
	assert_equal "$(collected)" t
}

@test "a task whose worktree was removed is judged by the repository" {
	git worktree add -q ../side
	(cd ../side && begin t && deliver t a)
	git worktree remove ../side
	assert_equal "$(standing t)" 'unfetched true'
	vmrun fetch
	cd /
	assert_equal "$(standing t)" 'fetched false'
	vmrun pick t --all -m A --branch picked
	assert_equal "$(git -C "$BATS_TEST_TMPDIR/project" show picked:a)" a
}

@test "a checkout that was moved picks, fetches and starts from its tasks, and no other does" {
	begin t
	deliver t a
	cd ..
	mv project moved
	git init -q other
	git -C other commit -q --allow-empty -m Other
	cd other
	run -1 vmrun pick t --all -m A --branch picked
	assert_contains "$output" 'Run this in the repository as it is now'
	assert_equal "$(vmrun fetch --json)" '[]'

	cd ../moved
	vmrun pick t --all -m A --branch picked
	assert_equal "$(git show picked:a)" a
	run_vm --name heir --from t -- sh -c 'cp a b' </dev/null
	vmrun fetch
	assert_equal "$(git show vmrun/heir/latest:b)" a
	cd /
	assert_equal "$(standing heir)" 'fetched false'
}

@test "one task that cannot be fetched holds back no other" {
	for task in a b c; do
		begin "$task"
		deliver "$task" "$task"
	done
	rm -f "$state_dir"/projects/*/objects/b/pack/*.idx
	run -1 vmrun fetch
	assert_contains "$output" 'cannot fetch b'
	assert_equal "$(tracked)" 'a/latest a/work c/latest c/work'
}

@test "fetch, stop and ls say that a crashed task has unsaved work" {
	stand-in start t
	for command in 'fetch t' fetch 'stop t' ls; do
		# shellcheck disable=SC2086
		run -0 --separate-stderr vmrun $command
		assert_contains "$stderr" "'vmrun rescue t' saves it"
	done
	stand-in end t
	said=$(vmrun fetch 2>&1 && vmrun stop t 2>&1 && vmrun ls 2>&1)
	assert_lacks said rescue
}

@test "discard keeps a disk whose work it cannot save, unless it is forced" {
	# It has crashed, and has no image to boot a rescue from.
	stand-in start t
	for command in 'discard t' 'discard --purge t'; do
		# shellcheck disable=SC2086
		run -1 vmrun $command
		assert_contains "$output" 'the work of task t could not be saved'
		[[ -e $state_dir/tasks/t/disk.qcow2 ]]
		assert_equal "$(task_field t '"\(.state) \(.unsaved)"')" 'crashed true'
	done
	run -0 vmrun discard --force t
	assert_contains "$output" 'with work that could not be saved'
	[[ ! -e $state_dir/tasks/t/disk.qcow2 ]]
}

@test "nothing is said to be on a disk that was given up" {
	begin t
	deliver t a
	edit_record t '.unsaved = true | .save_error = "a file is too large"'
	assert_contains "$(vmrun fetch 2>&1)" 'only on its disk'
	vmrun discard --force t
	said=$(vmrun fetch 2>&1 && vmrun stop t 2>&1 && vmrun ls --all 2>&1)
	assert_lacks said disk
}

@test "fetch and ls say that periodic saves fail, and a refused purge leaves the VM running" {
	VMRUN_SAVE_INTERVAL=1s start_task t
	in_task t 'echo early >a'
	eventually 60 bare cat-file -e t/latest:a
	assert_purge_refused t latest

	chmod a-w "$state_dir"/projects/*/objects/t/pack
	in_task t 'echo late >b'
	warns() { [[ $(vmrun "$@" 2>&1) == *'the last save of task t failed'* ]]; }
	eventually 60 warns ls
	eventually 60 warns fetch

	# The VM's last save fails too, so discard stops it and keeps its disk.
	run -1 vmrun discard t
	assert_contains "$output" 'the work of task t could not be saved'
	[[ -e $state_dir/tasks/t/disk.qcow2 ]]
	chmod u+w "$state_dir"/projects/*/objects/t/pack
}

@test "the result of --rm stays until it has been seen" {
	run_vm -d --rm --name t -- sh -c 'echo answer; exit 3' </dev/null
	is_discarded() { [[ $(task_field t .state) == discarded ]]; }
	eventually 120 is_discarded
	eventually 60 assert_no_vm_left
	assert_silent collected
	run -3 vmrun wait t
	assert_silent collected
	assert_equal "$(vmrun logs t)" answer
	assert_contains "$(vmrun logs --events t)" '"end"'
	assert_equal "$(collected)" t
}

@test "a result that waits to be seen gives way to a new task of its name" {
	stand-in start t
	stand-in end t --rm
	run -0 run_vm --rm --name t -- true </dev/null
	[[ $output =~ now\ called\ (t-[0-9a-f]+) ]]
	old=${BASH_REMATCH[1]}
	assert_equal "$(vmrun ls --all --json | jq -r '.[].name')" "$old"
	run -125 run_vm --from "$old" -- true </dev/null
	assert_contains "$output" 'only its logs left'
	vmrun wait "$old"
	vmrun discard "$old"
	assert_nothing_left
}
