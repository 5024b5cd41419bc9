#!/usr/bin/env bats
# A task starts from any checkout, from uncommitted changes, or from another task's work.

load helpers

# round_trip SCRIPT [OPTION...]: task t runs SCRIPT, commits everything and pushes, and that is
# fetched. Until then nothing changes in $watched. Leaves what was printed in $stdout and $said.
round_trip() {
	local before

	before=$(snapshot "${watched:-.}")
	run --separate-stderr -0 run_vm --name t "${@:2}" -- \
		sh -ec "$1; echo x >x; git add -A --sparse; git commit -qm x; git push -q"
	# shellcheck disable=SC2154 # set by `run`
	stdout=$output said=$stderr
	assert_equal "$(snapshot "${watched:-.}")" "$before"
	vmrun fetch t
	assert_equal "$(git show vmrun/t/work:x)" x
	bare fsck --no-dangling
}

commit_file() {
	mkdir -p "$(dirname "$1")"
	echo "$2" >"$1"
	git add "$1"
	git commit -qm "Change $1"
}

lines() {
	printf '%s\n' "$@"
}

add_submodule() {
	git -C "$1" -c protocol.file.allow=always submodule -q add "$BATS_TEST_TMPDIR/$2" "$2"
	git -C "$1" commit -qm "Add $2"
}

@test "a detached worktree of a shallow clone, with a split index and settings of its own" {
	commit_file a 1
	git clone -q --depth 1 "file://$PWD" ../all/shallow
	git -C ../all/shallow worktree add -q --detach "../it's a <tree>, é"
	cd "../all/it's a <tree>, é"
	git config extensions.worktreeConfig true
	git config --worktree core.splitIndex true
	commit_file a 2
	echo edit >README
	watched=.. round_trip 'git rev-parse HEAD; git status -s; git rev-list --count HEAD'
	assert_equal "$stdout" "$(lines "$(git rev-parse HEAD)" 2)"
	assert_contains "$said" 'uncommitted changes left out (1): README; --dirty includes them'
	assert_equal "$(git rev-list --count vmrun/t/work)" 3
	assert_equal "$(vmrun remote)" "$(cd ../shallow && vmrun remote)"
}

@test "a sparse blobless clone with a sparse index and no origin, with --dirty" {
	commit_file in/a 1
	commit_file far/b 2
	git config uploadpack.allowFilter true
	git clone -q --filter=blob:none --sparse "file://$PWD" ../sparse
	cd ../sparse
	git sparse-checkout set --sparse-index in
	git remote set-url origin /nowhere
	echo edit >in/a
	mkdir other && echo new >other/c
	round_trip 'git status -s; echo *' --dirty
	assert_equal "$stdout" "$(lines ' M in/a' '?? other/' 'README in other')"
	assert_equal "$(git diff --no-renames --name-status HEAD vmrun/t/work)" \
		"$(lines $'M\tin/a' $'A\tother/c' $'A\tx')"
}

@test "--dirty brings changes uncommitted, less secrets, and runs no hook or signer" {
	commit_file gone 1
	commit_file .gitignore ignored
	echo edit >README
	rm gone
	for file in staged new ignored .env .env.example; do echo "$file" >"$file"; done
	git add staged
	for hook in sign pre-commit post-index-change reference-transaction; do
		printf '#!/bin/sh\n: >"%s/ran"\nexit 1\n' "$PWD" >".git/hooks/$hook"
		chmod +x ".git/hooks/$hook"
	done
	git config commit.gpgSign true
	git config gpg.program "$PWD/.git/hooks/sign"
	round_trip 'git rev-parse HEAD; git status -s; cat README; test ! -e ignored' --dirty
	assert_equal "$stdout" "$(lines "$(git rev-parse HEAD)" ' M README' ' D gone' \
		'?? .env.example' '?? new' '?? staged' edit)"
	assert_contains "$said" 'likely secrets (1): .env;'
}

@test "a repository with no commit, with --dirty" {
	git init -q ../empty
	cd ../empty
	echo a >a
	round_trip 'git status -sb' --dirty
	assert_equal "$stdout" "$(lines '## No commits yet on work' '?? a')"
	assert_equal "$(git rev-list --count vmrun/t/work)" 1
}

@test "nested submodules and LFS files come from the host's objects" {
	for name in inner outer unused; do make_repo "../$name"; done
	add_submodule ../outer inner
	add_submodule . outer
	add_submodule . unused
	git -c protocol.file.allow=always submodule -q update --init --recursive
	git submodule -q deinit unused
	rm -rf ../inner ../outer ../unused
	git lfs install --local
	git lfs track '*.bin'
	for name in kept changed lost; do head -c 200000 /dev/urandom >"$name.bin"; done
	git add . && git commit -qm 'Add large files'
	find .git/lfs -name "$(sha256sum lost.bin | cut -c-64)" -delete
	touch kept.bin

	round_trip 'touch kept.bin; git status -s; git submodule status --recursive | cut -c1,42-48
		git -C outer/inner rev-parse origin/base; cat outer/inner/README
		cmp kept.bin /shares/project/kept.bin; head -c7 lost.bin
		echo changed >changed.bin; cp kept.bin copy.bin'
	inner=$(git -C outer/inner rev-parse HEAD)
	assert_equal "$stdout" "$(lines '  outer ' '  outer/' '- unused' "$inner" 'read me' version)"
	assert_contains "$said" 'are not here (1): unused;'
	assert_contains "$said" 'is not here (1): lost.bin;'
	assert_lacks said uncommitted
	assert_equal "$(bare rev-parse "refs/vmrun/t/modules/$inner")" "$inner"
	assert_equal "$(git show vmrun/t/work:changed.bin)" changed
	assert_equal "$(git show vmrun/t/work:{kept,copy}.bin)" "$(git show HEAD:kept.bin{,})"
}

@test "work in submodules is reviewed as lines, and picked into signed commits of theirs" {
	for name in inner lib; do make_repo "../$name"; done
	add_submodule ../lib inner
	add_submodule . lib
	git -c protocol.file.allow=always submodule -q update --init --recursive
	ssh-keygen -q -t ed25519 -N '' -f ../key
	git -C lib config gpg.format ssh
	git -C lib config user.signingKey "$PWD/../key"
	git -C lib config commit.gpgSign true
	before=$(snapshot lib)

	run_vm --name t -- sh -ec 'cd lib/inner; echo deep >>README; git commit -qam Deep
		cd ..; echo committed >>README; git commit -qam Library
		cd ..; git commit -qam "Move the pointer"; git push -q
		echo "export A=1" >lib/.envrc' </dev/null

	run -0 vmrun review t/work
	assert_contains "$output" 'size     2 files, +2 -0'
	assert_contains "$output" "$(lines '+++ b/lib/inner/README' '@@ -1 +1,2 @@' ' read me' +deep)"
	run -3 vmrun review --check t
	assert_contains "$output" 'lib/.envrc  entering the folder'
	run -0 vmrun review --json t
	assert_equal "$(jq -c '[.files[].path], [.submodules[] | .path, .compared], .other_work' <<<"$output")" \
		"$(lines '["lib/.envrc","lib/README","lib/inner/README"]' '["lib",true,"lib/inner",true]' '[]')"

	run -0 vmrun pick t --branch first --plan - <<<'commits: [{message: Half, files: [lib/README]}]'
	assert_contains "$output" "$(git -C lib rev-parse --short=12 first)  lib"
	run -1 vmrun discard --purge t
	assert_contains "$output" 'what a pick left of saved/submodules/lib'
	run --separate-stderr -0 vmrun pick t --branch rest --onto first --all -m Rest --accept-flagged --json
	assert_equal "$(jq -r '.submodules[].commit' <<<"$output")" \
		"$(git -C lib rev-parse rest:inner && git rev-parse rest:lib)"
	vmrun discard --purge t

	assert_equal "$(snapshot lib)" "$before"
	assert_silent git status --short
	assert_equal "$(git -C lib log --format=%s HEAD..rest)" "$(lines Rest Half)"
	assert_contains "$(git -C lib cat-file commit rest)" 'BEGIN SSH SIGNATURE'
	git switch -q rest
	git submodule -q update --recursive --no-fetch
	assert_equal "$(cat lib/{.envrc,README,inner/README})" \
		"$(lines 'export A=1' 'read me' committed 'read me' deep)"
}

@test "send moves origin/base, and --from takes a running task's work, submodules too" {
	make_repo ../lib
	git -C ../lib commit -q --amend -m 'A history of its own'
	git -C ../lib tag -am Release lib-1
	add_submodule . lib
	git clone -q --depth 1 "file://$PWD" ../shallow
	upstream=$PWD
	cd ../shallow
	git -c protocol.file.allow=always submodule -q update --init
	first=$(git rev-parse HEAD)
	commit_file token token
	scrubbed=$(git rev-parse HEAD)
	stand-in start earlier
	git reset -q --hard HEAD~
	start_task a
	in_task a 'echo draft >draft'
	assert_equal "$(in_task a "git init -q /tmp/empty; for id in $first $scrubbed; do
		git cat-file -t \$id; git -C /tmp/empty fetch -q --depth 1 vsock://host/repo \$id && echo fetched
		done 2>/dev/null; rm -rf /tmp/empty")" "$(lines commit fetched)"

	(cd "$upstream" && commit_file b 1 && commit_file b 2)
	git fetch -q --depth 1
	newer=$(git rev-parse origin/main)
	(cd / && vmrun send a origin/main)
	assert_equal "$(in_task a 'git rev-list origin/base HEAD | sort; git status -s')" \
		"$(lines "$newer" "$first" | sort && echo '?? draft')"
	assert_equal "$(bare rev-parse refs/vmrun/a/base)" "$newer"

	run -125 run_vm --from a --repo "$upstream" -- true
	assert_contains "$output" 'belongs to another repository'
	(cd / && start_task b --from a)
	latest=$(bare rev-parse a/latest)
	vmrun discard --force --purge a
	assert_equal "$(in_task b 'git rev-parse HEAD origin/base; git status -s; cat draft
		git -C lib log --format=%s origin/base; git -C lib describe main; git commit -qm x --allow-empty; git push -q')" \
		"$(lines "$latest" "$newer" draft 'A history of its own' lib-1)"
	assert_equal "$(bare rev-parse "refs/vmrun/b/given/$first")" "$first"
	vmrun fetch b
	assert_equal "$(git show vmrun/b/work:draft)" draft
	assert_equal "$(bare cat-file -t "$scrubbed")" commit
	vmrun discard --force --purge earlier
	bare fsck --no-dangling
}

@test "what cannot work is refused with the reason, and leaves nothing" {
	refused() {
		run -125 run_vm "${@:2}" -- true
		assert_contains "$output" "$1"
	}
	refused 'Give only one' --dirty --base HEAD
	refused 'Give only one' --dirty --from t
	refused 'no task' --from t
	refused 'git init' --repo "$HOME"
	GIT_DIR=$PWD/.git refused 'ignores GIT_DIR' --repo "$HOME"
	git init -q --object-format=sha256 ../sha256
	refused SHA-256 --repo ../sha256
	if ((EUID == 0)); then
		make_repo ../theirs
		chown -R 12345 ../theirs
		refused safe.directory --repo ../theirs
	fi

	commit_file README newer
	git config uploadpack.allowFilter true
	git clone -q --filter=blob:none --sparse "file://$PWD" ../sparse
	refused "has not downloaded 'README'" --repo ../sparse --base HEAD~
	assert_nothing_left
}
