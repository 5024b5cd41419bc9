#!/usr/bin/env bats
# Work that the agent never pushed reaches the bare clone, and what was replaced can be got back.
# shellcheck disable=SC2016 # the scripts are for the guest's shell

load helpers

saved_refs() {
	bare for-each-ref --format='%(refname:lstrip=4)' "refs/heads/$1/saved" | xargs
}

latest_has() {
	[[ $(bare show "$1/latest:$2" 2>/dev/null) == "$3" ]]
}

@test "commits, stashes, edits and nested repositories are saved before the VM goes" {
	run -0 run_vm --rm --name t -- sh -ec '
		echo committed >one; git add one; git commit -qm One
		echo stashed >README; git stash -q
		git switch -q --detach; git commit -q --allow-empty -m Detached
		echo edited >README; echo ignored >.gitignore; touch ignored
		sudo sh -c "umask 077; mkdir private; echo secret >private/file"
		git init -q app; echo main >app/main.c; git -C app add .
		git -C app -c user.name=A -c user.email=a@example.com commit -qm App
		git init -q app/fresh; touch app/fresh/file
		sudo install -do agent /opt/wt; git worktree add -q --detach /opt/wt; touch /opt/wt/far' </dev/null

	assert_contains "$output" 'not saved from task t: 1 ignored file;'
	assert_no_vm_left
	assert_equal "$(bare ls-tree -r --name-only t/latest | xargs)" \
		'.gitignore README app/fresh/file app/main.c one private/file'
	assert_equal "$(bare show t/latest:README t/saved/stash/0:README | xargs)" 'edited stashed'
	assert_equal "$(bare log --format=%s t/latest^ | xargs)" 'Detached One First commit'
	assert_equal "$(saved_refs t)" 'heads/work stash/0 submodules/app worktrees/wt'
	assert_equal "$(bare diff --name-only t/saved/worktrees/wt{^,})" far
	assert_equal "$(bare log --format=%s t/saved/submodules/app)" App
	bare fsck
}

@test "work outside the clone is saved, by rescue too, and what is left behind is named" {
	printf '#cloud-config\nruncmd: [touch /home/agent/given /tmp/given]\n' >../user-data
	run -125 run_vm --rm --name t --user-data ../user-data -- sh -ec '
		git worktree add -q ../wt; mv ../wt /tmp/feature; echo moved >/tmp/feature/README
		git clone -q . ../again; echo cloned >../again/README
		git -C ../again -c user.name=A -c user.email=a@example.com commit -qam Again
		git switch -q --detach; git commit -q --allow-empty -m Detached; git switch -q work
		echo report >~/report.md; mkdir ~/.config; echo login >~/.config/token
		echo "*.log" >.git/info/exclude; touch a.log; seq 999 >b.log
		echo "*.u working-tree-encoding=UTF-16" >.gitattributes; echo x >a.u; touch good' </dev/null
	assert_contains "$output" "git cannot add 'a.u'"
	assert_contains "$output" 'Its disk is kept'
	assert_equal "$(bare ls-tree --name-only t/latest | xargs)" '.gitattributes README good'
	assert_equal "$(bare show t/saved/repos/{tmp/feature,home/again}:README | xargs)" 'moved cloned'
	assert_equal "$(bare log --no-walk --format=%s --branches='t/saved/reflog/*')" Detached
	assert_equal "$(bare ls-tree -r --name-only t/saved/home)" report.md

	before=$(bare for-each-ref refs/heads/t)
	bare for-each-ref --format='delete %(refname)' refs/heads/t/saved | bare update-ref --stdin
	run -1 vmrun rescue t
	assert_contains "$output" "git cannot add 'a.u'"
	assert_equal "$(bare for-each-ref refs/heads/t)" "$before"

	run -0 vmrun resume t -- rm a.u </dev/null
	assert_empty output
	assert_equal "$(bare for-each-ref refs/heads/t)" "$before"
	run -0 vmrun discard t
	assert_contains "$output" \
		'not saved from task t: 2 ignored files; the largest file is /home/agent/repo/b.log (3.8K)'
}

@test "the periodic save leaves the clone alone, and old tips and saves can be got back" {
	local state='find .git -type f | sort | xargs sha1sum' before first entry tip

	VMRUN_SAVE_INTERVAL=1s start_task t
	before=$(in_task t "echo staged >README; git add README; echo early >notes; $state")
	eventually 60 latest_has t notes early
	assert_equal "$(in_task t "$state")" "$before"

	# Once it has caught up, no process starts while nothing is written.
	in_task t 'for try in $(seq 20); do
			read -r _ _ _ _ before </proc/loadavg
			sleep 2
			read -r _ _ _ _ after </proc/loadavg
			[ $((after - before)) -gt 1 ] || exit 0
		done
		exit 1'

	first=$(in_task t 'echo late >notes; git commit -qm First; git rev-parse HEAD
		git push -q origin work work:topic; git commit -q --amend -m Second
		git push -qf origin work :topic')
	eventually 60 latest_has t notes late
	vmrun stop t
	assert_equal "$(saved_refs t)" "reflog/${first:0:12}"

	for tip in work topic; do
		tip=$(bare for-each-ref --format='%(refname)' "refs/vmrun/t/replaced/*/$tip")
		git fetch -q "$(vmrun remote)" "+$tip:refs/heads/recovered"
		assert_equal "$(git rev-parse recovered)" "$first"
	done

	git fetch -q "$(vmrun remote)" refs/vmrun/t/journal
	for entry in $(git log --first-parent --grep='^vmrun save$' --format=%H FETCH_HEAD); do
		git restore --source="$entry" notes
		[[ $(cat notes) != early ]] || break
	done
	assert_equal "$(cat notes)" early
}
