#!/usr/bin/env bats
# The guest's clone stands where the checkout does, and git works in it as it does there.
# shellcheck disable=SC2016 # scripts are for the guest's shell

load helpers

@test "a task starts in the user's subfolder, beside its shares, and so does a resumed one" {
	mkdir -p new/deep ../lib ../later/inner
	echo lib >../lib/file
	echo later >../later/inner/file
	echo secret >../lib/.env
	ln -s "$(realpath ../lib)/file" ../lib/link
	ln -s "$(realpath ../lib)/.env" ../lib/to-hidden
	cd new/deep
	run_vm -d --name t --share ../../../lib -- sh -c 'pwd >where; exec sleep infinity' </dev/null

	assert_equal "$(in_task t 'until test -s where; do sleep 0.1; done; cat where; pwd')" \
		$'/home/agent/repo/new/deep\n/home/agent/repo/new/deep'
	assert_equal "$(vmrun exec t --cwd new -- pwd </dev/null)" /home/agent/repo/new
	assert_equal "$(vmrun exec t --cwd /etc -- pwd </dev/null)" /etc
	run ! vmrun exec t --cwd nowhere -- pwd </dev/null
	assert_contains "$output" 'cannot enter /home/agent/repo/nowhere'

	assert_equal "$(in_task t 'cd ~/repo/../lib; cat file link; ! cat to-hidden 2>/dev/null')" $'lib\nlib'
	vmrun share t ../../../later
	vmrun unshare t lib
	assert_equal "$(in_task t 'cd ~/repo; cat ../later/inner/file; ls ..')" $'later\nlater\nrepo'

	vmrun stop t
	assert_equal "$(bare for-each-ref --format='%(refname:short)' refs/heads)" t/latest
	run --separate-stderr -0 vmrun resume --accel "${VMRUN_TEST_ACCEL:-tcg}" t -- sh -ec '
		pwd; cat ../../../later/inner/file
		git init -q /tmp/new; cd /tmp/new; git commit -qm x --allow-empty; git log --format=%an' </dev/null
	assert_equal "$output" $'/home/agent/repo/new/deep\nlater\nvmrun agent'
}

# A clone of the project, on a branch that main and origin/main have each left behind.
clone_with_history() {
	git tag -am First v1
	git clone -q . ../clone
	git commit -qm Upstream --allow-empty
	cd ../clone || return
	git switch -qc topic
	echo topic >topic && git add topic && git commit -qm Topic
	git switch -q main
	echo main >main && git add main && git commit -qm Main
	git tag light
	git switch -q topic
	git fetch -q
}

task_branches() {
	bare for-each-ref --format='%(refname:lstrip=3)' "refs/heads/$1" | xargs
}

@test "the user's branches, tags and ignore rules hold in the guest, and are not its work" {
	local ask='git describe; git merge-base main HEAD; git diff main; git diff origin/main...
		git symbolic-ref refs/remotes/origin/HEAD; git rev-parse origin/HEAD light main@{u}'

	clone_with_history
	echo '*.mine' >>.git/info/exclude
	mkdir -p ~/.config/git && echo '*.global' >~/.config/git/ignore
	start_task t
	assert_equal "$(in_task t "$ask; git fetch -q --prune --prune-tags origin; git push -q --tags")" \
		"$(sh -ec "$ask")"
	assert_equal "$(in_task t "$ask")" "$(sh -ec "$ask")"
	in_task t 'git switch -q main; git switch -q work; touch a.mine b.global'
	assert_silent in_task t 'git status -s'
	vmrun fetch t
	assert_equal "$(task_branches t)" latest

	# A rebase onto what was sent can be pushed. The user's refs follow, unless the task moved them.
	in_task t 'git commit -qm Mine --allow-empty; git push -q; git branch -f topic'
	git commit -qm Newer --allow-empty && git tag -am Second v2 && git branch -qm main renamed
	vmrun send t
	assert_equal "$(in_task t 'git rebase -q origin/base; git push -q; git describe --abbrev=0
		git branch --format="%(refname:short) %(subject)"')" $'v2\nrenamed Main\ntopic Mine\nwork Mine'
	assert_equal "$(bare rev-parse t/work~)" "$(git rev-parse HEAD)"

	# Of a merge with the user's branch, only the merge is the task's.
	in_task t 'git merge -q --no-edit renamed'
	vmrun stop t
	assert_equal "$(task_branches t)" 'latest saved/heads/topic saved/heads/work work'
	assert_equal "$(task_field t .commits)" 3
	assert_contains "$(task_field t .left_behind)" '2 ignored files'
}
