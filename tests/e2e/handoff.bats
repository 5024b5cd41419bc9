#!/usr/bin/env bats
# The main job: commits come back, and nothing else does.

load helpers

commit_and_push='echo hi > x && git add x && git commit -m x && git push'

# bats test_tags=check
@test "a pushed commit is fetched, and the checkout changes in no other way" {
	before=$(snapshot .)
	run -0 run_vm --name t -- sh -c "$commit_and_push && git tag v1 && ! git push origin v1"
	assert_equal "$(snapshot .)" "$before"

	run -0 vmrun fetch t
	assert_contains "$output" vmrun/t/work
	assert_equal "$(git show vmrun/t/work:x)" hi
	assert_equal "$(git rev-parse vmrun/t/work^)" "$(git rev-parse HEAD)"
	ours='\./\.git(/objects.*|/refs|/refs/remotes|/refs/remotes/vmrun.*)( |$)'
	assert_equal "$(snapshot . | grep -Ev "$ours")" "$(grep -Ev "$ours" <<<"$before")"

	git clone -q . ../other
	git -C ../other fetch -q "$(vmrun remote)" t/work
	assert_equal "$(git -C ../other rev-parse FETCH_HEAD)" "$(git rev-parse vmrun/t/work)"
	assert_silent git tag
	assert_silent git -C ../other tag
	assert_silent bare tag
	git fsck --strict
	bare fsck --strict

	vmrun discard t
	assert_no_vm_left
	assert_equal "$(vmrun ls --json)" '[]'
	assert_equal "$(task_field t .state)" discarded
	assert_equal "$(bare show t/work:x)" hi
	run -125 run_vm --name t -- true
	assert_contains "$output" 'vmrun discard --purge t'
	vmrun discard --purge t
	assert_nothing_left
}

@test "a bad push is refused whole, with its reason, and changes nothing" {
	run_vm --name t-2 -- sh -c "$commit_and_push"
	start_task t
	in_task t "$commit_and_push"
	before=$(bare for-each-ref refs/heads/t/work refs/heads/t-2)

	refused() {
		run ! in_task t "git push origin HEAD:refs/heads/good $1"
		assert_contains "$output" "$2"
	}
	refused HEAD:refs/tags/v1 'only branches'
	refused HEAD:refs/vmrun/t-2/base 'only branches'
	refused HEAD:refs/heads/latest reserved
	refused HEAD:refs/heads/saved/heads/work reserved
	refused HEAD:refs/heads/HEAD reserved
	refused "HEAD:refs/heads/$(printf 'a%.0s' {1..230})" 'long'
	refused HEAD:refs/heads/Work 'could be confused'
	refused "HEAD:refs/heads/a$(printf '\xe2\x80\xae')b" 'U+202E'

	# shellcheck disable=SC2016 # for the guest's shell
	in_task t 'tree=$(printf "100644 blob $(git rev-parse HEAD:x)\t.git\n" | git mktree)
		git commit-tree -m planted "$tree" >/tmp/planted
		printf "tree $(git rev-parse HEAD^{tree})\nnonsense\n\n" |
			git hash-object -w -t commit --literally --stdin >/tmp/malformed'
	# shellcheck disable=SC2016
	refused '$(cat /tmp/planted):refs/heads/planted' .git
	# shellcheck disable=SC2016
	refused '$(cat /tmp/malformed):refs/heads/malformed' missingAuthor

	assert_equal "$(bare for-each-ref refs/heads/t/work refs/heads/t-2)" "$before"
	run -0 bare for-each-ref
	assert_lacks output good

	# Another task's name is only a folder within one's own.
	in_task t 'git push origin HEAD:refs/heads/t-2/work'
	bare rev-parse --verify t/t-2/work
	assert_equal "$(bare for-each-ref refs/heads/t/work refs/heads/t-2)" "$before"
	bare fsck --strict
}

@test "if publishing fails, so does the push" {
	start_task t
	heads=$(vmrun remote)/refs/heads/t
	chmod a-w "$heads"
	run ! in_task t "$commit_and_push"
	assert_contains "$output" 'cannot publish'
	chmod u+w "$heads"
	in_task t 'git push'
	assert_equal "$(bare show t/work:x)" hi
}

@test "four tasks launched at once on a new project all succeed" {
	pids=()
	for n in 1 2 3 4; do
		run_vm --name "t$n" -- sh -c "echo $n > x && git add x && git commit -qm x && git push -q" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	vmrun fetch
	for n in 1 2 3 4; do
		assert_equal "$(git show "vmrun/t$n/work:x")" "$n"
	done
	bare fsck --strict
}

@test "a task does not notice its base being rewritten and pruned in the checkout" {
	echo second >file && git add file && git commit -qm second
	git branch old && echo third >file && git commit -qam third
	start_task t --base old
	git branch -qD old && git reset -q --hard HEAD~2
	git reflog expire --expire=now --all && git gc -q --prune=now

	run -0 in_task t "git fsck --no-progress && git show HEAD:file && $commit_and_push"
	assert_equal "${lines[0]}" second
	vmrun fetch t
	assert_equal "$(git show vmrun/t/work:file)" second
	git fsck --strict
}

@test "odd characters in paths, a symlinked folder and a long HOME all work" {
	odd="a b,c&d'e<f.g é"
	use_home "$BATS_TEST_TMPDIR/$odd/$(printf 'h%.0s' {1..120})"
	ln -s "$XDG_DATA_HOME" "$HOME/data"
	export XDG_DATA_HOME=$HOME/data
	make_repo "$HOME/real/$odd"
	ln -s real "$HOME/src"
	cd /

	run -0 run_vm --name t --repo "$HOME/src/$odd" --share "$HOME/src" --env "ODD=$odd" -- \
		sh -c "cat \"/shares/\$ODD/README\" \"/shares/src/\$ODD/README\" && $commit_and_push"
	cd "$HOME/src/$odd"
	vmrun fetch t
	assert_equal "$(git show vmrun/t/work:x)" hi
	assert_equal "$(task_field t .repo)" "$HOME/real/$odd"
}
