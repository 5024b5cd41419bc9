#!/usr/bin/env bats
# The work of a task on another machine comes here, and only --force deletes its last copy. These
# tasks have no VM.
# shellcheck disable=SC2016 # the agent's shell expands these

load helpers
load other-machine
load away-task
load tell

# standing TASK: the COMMITS of ls, and whether it has unfetched work and a last copy.
standing() {
	vmrun ls --all --json |
		jq -r --arg name "$1" '.[] | select(.name == $name) | "\(.commits) \(.unfetched) \(.last_copy)"'
}

stored_objects() {
	cat "$state_dir"/projects/*/objects/"$1"/pack/*.pack | wc -c
}

@test "branches, saves and replaced tips come here, and only what is lacking travels" {
	make_far
	begin_away t
	assert_equal "$(standing t)" '0 false false'
	as_agent t 'head -c 300000 /dev/urandom >large; git add large; git commit -qm large; save'
	deliver t a
	assert_equal "$(standing t)" '2 true true'
	assert_contains "$(vmrun show t)" "newer on far: 'vmrun fetch t' brings them"

	run -0 vmrun review --stat t
	assert_contains "$output" large
	assert_all_is_here t
	assert_equal "$(standing t)" '2 true true'
	vmrun fetch t
	assert_equal "$(standing t)" '2 false false'

	# A tip that came and went between two fetches, a name that takes another's place, and more
	# branches than one push takes.
	long=$(printf 'x%.0s' {1..200})
	as_agent t 'git commit -q --allow-empty -m passing; git push -q origin work work:'"$long"'
		git reset -q --hard HEAD~; git push -q origin :work :'"$long"'
		git push -q origin $(seq -f work:work/%g 200)
		git push -q origin $(seq -f work:work/%g 201 260)
		save HEAD:refs/heads/saved/stash/0'
	assert_equal "$(standing t)" '2 true true'
	vmrun fetch >/dev/null
	assert_equal "$(git log --remotes='vmrun/t/saved/replaced/there-*/work' --format=%s -1)" passing
	assert_equal "$(bare for-each-ref refs/heads/t)" "$(there bare for-each-ref refs/heads/t)"
	assert_equal "$(standing t)" '2 false false'
	(($(stored_objects t) < 400000))
	bare fsck --no-dangling
}

@test "work comes here from a shallow checkout, and from one that lacks files" {
	mkdir absent
	echo absent >absent/file
	git add absent
	git commit -qm 'Add a folder'
	git config uploadpack.allowFilter true
	git clone -q --depth 1 "file://$PWD" ../shallow
	git clone -q --filter=blob:none --sparse "file://$PWD" ../partial
	make_far
	for kind in shallow partial; do
		cd "../$kind"
		place_away "$kind"
		# The stand-in's own clone needs every file.
		git clone -q ../project "$(guest_dir "$kind")"
		as_agent "$kind" "git switch -qc work; git remote set-url origin $kind
			git config remote.origin.receivePack 'stand-in push'
			git remote add saves $kind; git config remote.saves.receivePack 'stand-in save'"
		deliver "$kind" a
		vmrun fetch >/dev/null
		assert_equal "$(git show "vmrun/$kind/work:a")" a
	done
}

@test "a discard keeps the work and the logs, and leaves nothing there" {
	make_far
	begin_away t
	begin_away idle
	begin_away given-up
	deliver t a
	deliver given-up b
	echo 'the kernel speaks' >"$(machine_state far)/tasks/t/console.log"
	expected=$(there work_refs t)

	run -1 vmrun discard --purge t
	assert_contains "$output" 'exists nowhere else: latest, work'
	assert_equal "$(there task_field t .state)" exited
	vmrun discard --purge --force given-up
	vmrun discard t idle
	assert_nothing_left_there
	eventually 10 has_no_master
	assert_equal "$(vmrun gc --on far --json | jq -r '.[] | select(.kind != "image").kind')" project

	stop_machine far
	assert_equal "$(work_refs t)" "$expected"
	assert_equal "$(vmrun logs --console t)" 'the kernel speaks'
	run -1 vmrun discard --purge t
	vmrun fetch
	vmrun discard --purge t
	assert_nothing_left
}

@test "nothing goes because a machine is unreachable, or says that it has lost a task" {
	make_far
	begin_away lost
	begin_away far-off
	deliver lost a
	deliver far-off b
	vmrun review lost >/dev/null
	vmrun review far-off >/dev/null
	deliver far-off c
	vmrun ls >/dev/null
	before=$(work_refs lost && work_refs far-off)

	there vmrun discard --purge --force lost
	run -1 vmrun discard --force lost
	assert_contains "$output" 'far no longer has task lost'
	assert_contains "$output" 'vmrun discard --forget lost'

	stop_machine far
	run -1 vmrun discard --purge --force far-off
	assert_contains "$output" 'far is unreachable'
	assert_equal "$(standing far-off 2>/dev/null)" '2 true true'
	run -0 vmrun review --stat far-off
	assert_contains "$output" 'which may be old: far is unreachable'
	run -0 vmrun pick --all -m Taken -b taken far-off
	assert_contains "$output" 'which may be old'
	assert_equal "$(git show taken:b)" b
	run -1 vmrun fetch far-off
	assert_contains "$output" 'cannot get the newest work of task far-off'
	assert_equal "$(git log -1 --format=%s vmrun/far-off/work)" b
	vmrun gc >/dev/null
	assert_equal "$(work_refs lost && work_refs far-off)" "$before"

	run -1 vmrun discard --forget --purge lost
	assert_contains "$output" 'exists nowhere else: latest, work'
	vmrun discard --forget far-off
	assert_equal "$(vmrun ls --all --json | jq -r 'map(.state) | join(" ")')" 'discarded discarded'
	assert_equal "$(work_refs lost && work_refs far-off)" "$before"
}

@test "a message that waits there holds up a discard, and --force warns of it" {
	use_toy_agent
	make_far
	for task in t u; do
		begin_away $task
		edit_record $task '.agent = "toy"'
		state_dir=$(machine_state far) edit_record $task '.agent = "toy"'
		echo '{"format": 1, "prompts": [{"text": "Go on", "id": 7, "pending": true}]}' |
			tee "$(machine_state far)/tasks/$task/prompts.json" >"$state_dir/tasks/$task/prompts.json"
	done
	run -1 vmrun discard t
	assert_contains "$output" '1 message'
	run -0 vmrun discard --force t
	assert_contains "$output" 'discarding it anyway'
	run -0 vmrun discard --force --purge u
	assert_contains "$output" 'discarding it anyway'
	assert_nothing_left_there
}

@test "a machine can put no message in the user's mouth, nor turn a --drop into a resume" {
	use_toy_agent
	make_far
	begin_away t
	edit_record t '.agent = "toy"'
	vmrun ls >/dev/null
	take_over saves true
	run -0 vmrun tell --drop t
	run -125 vmrun tell t
	assert_contains "$output" 'a message waits on far that is not on record here'
}

@test "the result of --rm comes here when it is asked for, and gc clears a launch that was cut short" {
	make_far
	begin_away t
	deliver t a
	edit_record t '.discard_at_end = true'
	there stand-in end t --rm
	expected=$(there work_refs t)
	begin_away cut
	edit_record cut '.launched = false'
	there vmrun discard --purge cut

	vmrun wait t
	assert_nothing_left_there
	assert_equal "$(task_field t .state)" discarded
	assert_equal "$(work_refs t)" "$expected"
	assert_equal "$(vmrun gc --json | jq -r '.[] | select(.kind == "task").name')" cut
	eventually 10 has_no_master
}

# assert_refused GROUP REASON SCRIPT
assert_refused() {
	take_over "$1" "$3"
	run -0 vmrun review --stat t
	assert_contains "$output" 'which may be old'
	assert_contains "$output" "$2"
	assert_equal "$(bare for-each-ref)" "$before"
}

@test "a hostile machine can push no bad ref or tree, read nothing, and take no work back" {
	make_far
	begin_away t
	as_agent t 'git commit -q --allow-empty -m old; git push -q origin work; git reset -q HEAD~'
	deliver t a
	stand-in start other
	stand-in clone other "$BATS_TEST_TMPDIR/other"
	git -C "$BATS_TEST_TMPDIR/other" commit -q --allow-empty -m private
	git -C "$BATS_TEST_TMPDIR/other" push -q origin work
	private=$(bare rev-parse other/work)
	vmrun review t >/dev/null
	edit_record t '.limits = ["file-size=1K"]'
	before=$(bare for-each-ref)
	as_agent t 'git branch dot-git $(printf "100644 blob %s\t.Git\n" $(git rev-parse :a) |
			git mktree | xargs git commit-tree -m bad)
		seq 1000 >large; git add large; git branch large $(git commit-tree -m large $(git write-tree))'

	assert_refused branches 'only branches are taken' 'git push fd::3,4 work:refs/vmrun/other/base'
	assert_refused branches 'is reserved' 'git push -f fd::3,4 work~:refs/heads/latest'
	assert_refused branches 'the pack' 'git push fd::3,4 dot-git'
	assert_refused branches 'limit file-size=1K' 'git push fd::3,4 large'
	assert_refused saves 'a save cannot change' 'git push -f fd::3,4 work~:refs/heads/work'
	assert_refused saves 'can only move forward' 'git push -f fd::3,4 work:refs/heads/saved/journal'
	assert_refused replaced 'cannot be changed or deleted' "git push fd::3,4 :refs/heads/$(
		bare for-each-ref --format='%(refname)' refs/vmrun/t/replaced | sed 's/.*there-//')"
	assert_refused branches 'does not send the work' 'git ls-remote fd::3,4 >listed'
	listed=$(<"$(guest_dir t)/listed")
	assert_contains "$listed" refs/heads/work
	assert_lacks listed "$private"
	assert_refused branches 'their history is incomplete' "
		line='$(printf '%040d' 0) $private refs/heads/stolen'
		{ printf '%04x%s0000' \$((\${#line} + 4)) \"\$line\"; git pack-objects --stdout </dev/null; } >&3
		cat <&3"

	# A save that is in no journal, and then nothing at all.
	as_agent t 'git branch unlisted $(git commit-tree -m unlisted -p HEAD HEAD^{tree})'
	take_over saves 'git push -f fd::3,4 unlisted:refs/heads/latest'
	vmrun review t >/dev/null 2>&1
	assert_equal "$(bare log -1 --format=%s t/latest)" unlisted
	take_over saves 'git push fd::3,4 :refs/heads/latest'
	run -1 vmrun review t
	assert_equal "$(bare log --glob=refs/vmrun/t/replaced --format=%s | sort | xargs)" \
		'First commit a old unlisted'

	take_over saves 'mkdir -p agent; touch agent/good evil; chmod 4755 agent/good
		tar -cP agent/good agent/../evil "$PWD/evil"'
	vmrun rescue --tar home.tar t
	assert_equal "$(tar -tvf home.tar | awk '{ print $1, $NF }')" '-rwxr-xr-x agent/good'
}
