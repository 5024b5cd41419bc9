#!/usr/bin/env bats
# vmrun pick, by keys and by script. One VM makes every draft, as branches of the task "draft"; the
# tests share that task and its checkout, and each has a HOME of its own.
# shellcheck disable=SC2016 # other shells expand what is typed

load helpers
load windows

enter_project() {
	export PATH=$build_dir/bin:$PATH
	export XDG_DATA_HOME=${VMRUN_TEST_DATA:-$build_dir/test-data}
	unset XDG_CONFIG_HOME VISUAL EDITOR "${!GIT_@}"
	export GIT_CONFIG_NOSYSTEM=1 XDG_STATE_HOME=$BATS_FILE_TMPDIR/state
	use_home "$1/home"
	# shellcheck disable=SC2034 # the helpers read it
	state_dir=$XDG_STATE_HOME/vmrun
	mkdir -p "$BATS_FILE_TMPDIR/project"
	cd "$BATS_FILE_TMPDIR/project" || return
}

# "big" has 14 commits and 30 hunks, of which the first can be split.
make_drafts='
	start() { git checkout -q -B "$1" origin/base; }
	save() { git add -A; git commit -qm "Agent: $1"; }

	start big
	for line in 5 15 25 35 45 55 65 75 85 95; do
		sed -i "${line}s/$/ changed/" docs.md lexer.c
		save $line
	done
	sed -i "7s/$/ changed/" docs.md; save close
	for lines in 5,35 45,65 75,95; do
		sed -i "$lines{/5$/s/$/ changed/}" parser.c
		save $lines
	done

	start hook
	mkdir hooks
	for hook in pre-commit post-commit reference-transaction; do
		printf "#!/bin/sh\ntouch \"\$HOME/hook-ran\"\n" >hooks/$hook
	done
	chmod +x hooks/*
	seq 500 >long.txt
	save hooks

	start grow
	echo one >one; save one
	git push -q origin big hook grow'

setup_file() {
	enter_project "$BATS_FILE_TMPDIR"
	make_repo .
	for file in docs.md lexer.c parser.c; do
		seq -f "$file %g" 100 >"$file"
	done
	git add .
	git commit -qm 'Add sources'
	git config core.hooksPath hooks
	start_task draft
	in_task draft "$make_drafts"
	vmrun review draft/grow >"$HOME/review"
	in_task draft 'echo two >two; git add two; git commit -qm two; git push -q origin grow'
	vmrun stop draft
	echo 'staged' >>README
	git add README
	echo 'not staged' >>README
}

teardown_file() {
	end_all_tasks
}

setup() {
	enter_project "$BATS_TEST_TMPDIR"
	untouched=$(own_work)

	# Edits a hunk, or writes "Message N" above the comments that it is given.
	cat >"$HOME/my editor" <<-'END'
		#!/bin/sh
		cp "$1" "$HOME/last-edited"
		case $1 in
		*.diff) sed -i 's/ changed$/ edited/' "$1" ;;
		*) [ -e "$HOME/blank" ] || sed -i "1s/.*/Message $(grep -o 'Commit [1-9]' "$1" | tr -dc 1-9)/" "$1" ;;
		esac
	END
	chmod +x "$HOME/my editor"
	git config --global core.editor '"$HOME/my editor"'
}

teardown() {
	close_windows
	[[ -z ${GNUPGHOME-} ]] || gpgconf --kill all
	end_all_tasks
	assert_equal "$(own_work)" "$untouched"
}

# The working tree, the index and HEAD.
own_work() {
	find . -name .git -prune -o -type f -printf '%p %m %T@ %s\n' | sort
	sha1sum .git/index .git/HEAD
	git rev-parse HEAD
}

was_refused() {
	(($(screen_of w | grep -c 'Not taken') == $1))
}

has_no_branch() {
	! git rev-parse -q --verify "refs/heads/$1"
}

changes_in() {
	git show --format= "$1" | grep '^+[^+]' | tr -d '\n'
}

use_gpg() {
	export GNUPGHOME=$BATS_TEST_TMPDIR/gpg
	mkdir -m 700 "$GNUPGHOME"
	gpg -q --batch --passphrase '' --quick-gen-key 'Test User <user@example.com>' ed25519
	git config --global commit.gpgSign true
}

@test "14 commits and 30 hunks become three signed commits, and no way out loses a choice" {
	assert_equal "$(bare rev-list --count "$(git rev-parse HEAD)..draft/big")" 14
	use_gpg
	open_window w 100 40
	pick_in_window 'draft/big --branch three' 'Item 1 of 30'
	await w 'has not been reviewed'
	press s 'Item 1 of 31'
	press Up F5 C-Right M-d 3 'Item 2 of 31'
	press d 3 a 'Item 12 of 31'
	press 1 b '[now: commit 1]'
	press 2 e '+lexer.c 15 edited'
	press Enter n 'Item 15 of 31'
	term send-keys -t w q
	left_with w 1

	pick_in_window 'draft/big --branch three' 'Item 15 of 31'
	await w 'resuming with 14 of 31 items decided'
	open_window second 100 20
	enter second 'vmrun pick draft/big --branch other'
	await second 'another pick of draft/big is open'
	press y 'Item 16 of 31'
	term send-keys -t w C-c
	left_with w 1
	pick_in_window 'draft/big --branch three' 'Item 16 of 31'
	press a 'Item 22 of 31'
	kill -TERM "$(vmrun_in w)"
	left_with w 143
	pick_in_window 'draft/big --branch three' 'Item 22 of 31'
	press 1 'Item 23 of 31'
	kill -KILL "$(vmrun_in w)"
	close_window w

	open_window w 100 40
	pick_in_window 'draft/big --branch three' 'Item 23 of 31'
	press a 'commit 1: 10 items'
	press r 'Item 14 of 31'
	press n 'Overview'
	touch "$HOME/blank"
	press c 'the message of commit 1 is empty'
	left_with w 1
	assert_contains "$(<"$HOME/last-edited")" $'Commit 1 holds 10 items:\n#\tparser.c\n'
	rm "$HOME/blank"

	# The second signature is cancelled.
	printf '#!/bin/sh\nmkdir "$HOME/signed" && exec gpg "$@"\n' >"$HOME/signer"
	chmod +x "$HOME/signer"
	git config --global gpg.program "$HOME/signer"
	pick_in_window 'draft/big --branch three' 'Overview'
	press c 'Your choices are kept'
	left_with w 1
	has_no_branch three
	git config --global --unset gpg.program

	git config --global core.editor false
	pick_in_window 'draft/big --branch signed' 'commit 3: 10 items  Message 3'
	press c 'vmrun run --base signed --rm -- CMD'
	[[ $(screen_of w) == *'Made 3 commits'*Skipped:*'lexer.c  line 25'*Dropped:*'docs.md  line 7'* ]]
	left_with w 0

	git verify-commit signed signed~1 signed~2
	assert_equal "$(git log --format='%an: %B' HEAD..signed | grep .)" \
		"$(printf 'Test User: Message %s\n' 3 2 1)"
	assert_equal "$(changes_in signed~2)" "$(printf '+parser.c %s changed' {5..95..10})"
	assert_equal "$(changes_in signed~1)" \
		"$(printf '+lexer.c %s' '5 changed' '15 edited' {35..95..10}' changed')"
	assert_equal "$(changes_in signed)" "$(printf '+docs.md %s changed' {5..95..10})"
}

@test "a flagged file needs a yes that was neither typed ahead nor pasted, and no hook runs" {
	sign_with_ssh
	open_window w 100 30
	pick_in_window 'draft/hook --branch hooked' 'Trigger: any git command'
	press 1 Y Y 'Capital Y'
	term set-buffer Y
	term paste-buffer -p -t w
	press y 'Not taken'
	press 1 'Capital Y'
	term set-buffer 'Yes, 1 1 1'
	term paste-buffer -t w
	eventually "$patience_s" was_refused 2
	press 1 'Capital Y'
	press Y 'Item 2 of 4'
	press d n 'more lines: press Space'
	term send-keys -t w Space
	await w '+30'
	press 1 'Overview'
	press c 'Made 1 commit'
	left_with w 0

	git verify-commit hooked
	assert_equal "$(git diff --name-only HEAD hooked)" $'hooks/post-commit\nlong.txt'
	[[ ! -e $HOME/hook-ran ]]
}

@test "work newer than the review is left out aloud, until it is reviewed" {
	run --separate-stderr vmrun pick draft/grow --all -m Reviewed --branch reviewed
	assert_equal "$status" 0
	assert_contains "${stderr-}" 'draft/grow has newer work'
	assert_contains "${stderr-}" 'vmrun review draft/grow'
	assert_contains "${stderr-}" 'draft/big'
	assert_equal "$(git diff --name-only HEAD reviewed)" one

	open_window w 100 30
	pick_in_window 'draft/grow --branch grown' 'Item 1 of 1'
	await w 'has newer work'
	press 2 'Overview'
	term send-keys -t w q
	left_with w 1
	vmrun review draft/grow >"$HOME/review"
	pick_in_window 'draft/grow --branch grown' 'Item 2 of 2'
	await w 'which you have since reviewed'
	asks 'commit 2: 1'
	term send-keys -t w q
	left_with w 1
	pick_in_window 'draft/grow --branch grown --restart' 'Item 1 of 2'
}

@test "a script lists the items and picks by a plan" {
	list=$(vmrun pick draft/big --list --json)
	assert_equal "$(jq -c '[.commit, .base, (.hunks | length)]' <<<"$list")" \
		"[\"$(bare rev-parse draft/big)\",\"$(git rev-parse HEAD)\",30]"
	assert_equal "$(jq -c '.hunks[0] | [.path, .old_path, .kind, .flagged, .added, .removed]' <<<"$list")" \
		'["docs.md",null,"hunk",false,2,2]'
	assert_contains "$(jq -r '.hunks[0].patch' <<<"$list")" '+docs.md 7 changed'
	assert_contains "$(vmrun pick draft/big --list)" "$(jq -r '.hunks[29].id' <<<"$list")"

	result=$(vmrun pick draft/big --branch planned --json --plan - <<-END
		commit: $(jq -r .commit <<<"$list")
		commits:
		  - {message: Parse, files: [parser.c]}
		  - {message: Explain, hunks: [$(jq -r '.hunks[0].parts[1].id' <<<"$list")]}
		drop: [lexer.c]
	END
	)
	assert_equal "$(jq -c '[.commits[].subject, (.skipped, .dropped | length)]' <<<"$result")" \
		'["Parse","Explain",10,10]'
	assert_equal "$(jq -r '.commits[1].id' <<<"$result")" "$(git rev-parse planned)"
	assert_equal "$(changes_in planned)" '+docs.md 7 changed'
}

@test "--all refuses flagged files, and options that conflict are misuse" {
	run -1 vmrun pick draft/hook --all -m Everything --branch everything
	assert_contains "$output" 'hooks/pre-commit'
	has_no_branch everything
	run -0 vmrun pick draft/hook --all -m Everything --branch everything --accept-flagged
	assert_contains "$output" 'Nothing was left out'
	assert_equal "$(git rev-parse 'everything^{tree}')" "$(bare rev-parse 'draft/hook^{tree}')"
	[[ ! -e $HOME/hook-ran ]]
	run -1 vmrun pick draft/big --all -m Again --branch everything

	for options in '--list --all' '--all -b x' '--all -m x' '--plan x -m x -b x' '-m x -b x' \
		'--all -m x -b x --restart' '--list -b x'; do
		# shellcheck disable=SC2086
		run -2 vmrun pick draft/big $options
	done
	run -2 vmrun pick draft/big --branch x </dev/null
	assert_contains "$output" '--plan FILE'
}

@test "--onto puts the commits on a newer base, or names the conflict and makes nothing" {
	git clone -q . "$HOME/elsewhere"
	for line in 50 55; do
		sed -i "${line}s/$/ mine/" "$HOME/elsewhere/parser.c"
		git -C "$HOME/elsewhere" commit -qam "Change line $line"
	done
	git fetch -q "$HOME/elsewhere" HEAD:newer

	run -1 vmrun pick draft/big --all -m Moved --branch moved --onto newer
	assert_contains "$output" parser.c
	has_no_branch moved
	vmrun pick draft/big --all -m Moved --branch moved --onto newer~1
	assert_equal "$(git rev-parse moved~1)" "$(git rev-parse newer~1)"
	assert_equal "$(git show moved:parser.c | grep -c -e changed -e mine)" 11
}

@test "a change that --onto carries into a flagged file needs a yes of its own" {
	git clone -q . "$HOME/elsewhere"
	git -C "$HOME/elsewhere" mv lexer.c .envrc
	git -C "$HOME/elsewhere" commit -qm Rename
	git fetch -q "$HOME/elsewhere" HEAD:renamed

	run -1 vmrun pick draft/big --all -m Carried --branch carried --onto renamed
	assert_contains "$output" '.envrc (entering the folder)'
	has_no_branch carried
	vmrun pick draft/big --branch accepted --onto renamed --plan - \
		<<<'{commits: [{message: Carried, files: lexer.c}], accept-flagged: .envrc}'
	assert_equal "$(git diff --name-only renamed accepted)" .envrc

	open_window w 100 30
	pick_in_window 'draft/big --branch carried --onto renamed --restart' 'Item 1 of 30'
	press n a 1 o 'Overview'
	press c 'Capital Y'
	asks '.envrc is flagged: entering the folder'
	press y 'No commit was made'
	press c 'Capital Y'
	press Y 'vmrun run --base carried'
	left_with w 0
	assert_equal "$(changes_in carried)" '+lexer.c 5 changed'
}

@test "a --from chain is picked whole after discard, and gc then counts it as fetched" {
	run_vm --name child --from draft -- sh -c 'echo three >three' </dev/null
	vmrun discard child
	assert_equal "$(jq -r .from "$state_dir/tasks/child/task.json")" draft
	record=$state_dir/tasks/child/task.json
	printf '%s\n' "$(jq '.discarded_s = 1' "$record")" >"$record"
	vmrun gc
	assert_contains "$(vmrun ls --all | grep '^child')" unfetched

	vmrun pick child --all -m Chain --branch chain
	assert_equal "$(git diff --name-only HEAD chain)" $'one\nthree\ntwo'
	assert_contains "$(vmrun ls --all | grep '^child')" picked
	vmrun gc
	run -0 vmrun ls --all
	assert_lacks output child

	# Its other branches are still only in the bare clone.
	vmrun pick draft/big --all -m Big --branch big
	assert_equal "$(task_field draft '[.picked, .unfetched] | @csv')" true,true
}
