# A project's layer with real VMs: kinds of checkout, failures, races and standby VMs.
# shellcheck disable=SC2016,SC2154 # the guest expands its scripts, and bats sets $stderr

load ../e2e/helpers
load ../e2e/examples
load ../e2e/images
load ../e2e/project-layer
load ../e2e/standby

# Every name, mode and byte of the clone, what git makes of it, and every object that it can read.
describe='find . -name .git -prune -o -printf "%p %y %m %l\n" | sort
	find . -name .git -prune -o -type f -print | sort | xargs sha1sum
	git diff-files --name-only; git status -sb; git submodule status
	git for-each-ref; git cat-file --batch-all-objects --batch-check | grep -v commit'

# assert_same_as_fresh [OPTION...]
assert_same_as_fresh() {
	local layered fresh

	layered=$(run_vm --name layered "$@" -- sh -ec "$describe")
	assert_contains "$(task_field layered .image)" project-
	mv .vmrun.yaml ..
	fresh=$(run_vm --name fresh "$@" -- sh -ec "$describe")
	assert_contains "$(task_field fresh .image)" default-
	mv ../.vmrun.yaml .
	assert_equal "$layered" "$fresh"
	vmrun discard --force --purge layered fresh
}

has_build() {
	[[ $(build_supervisors) ]]
}

has_no_build() {
	! has_build
}

@test "with submodules, LFS and --dirty, a clone over a layer is a fresh one" {
	use_own_images
	make_repo ../lib
	git -c protocol.file.allow=always submodule -q add ../lib
	git lfs install --local
	git lfs track '*.bin'
	for name in kept changed late; do head -c 100000 /dev/urandom >"$name.bin"; done
	git add . && git commit -qm 'Add a submodule and large files'
	late=$(find .git/lfs -name "$(sha256sum late.bin | cut -c-64)")
	mv "$late" ../late
	use_setup '{run: "true"}'
	run_vm --rm -- grep -q ^version late.bin
	first=$(git rev-parse HEAD)

	mv ../late "$late"
	(cd lib && commit_file README newer)
	head -c 100000 /dev/urandom >changed.bin
	git commit -qam 'Change both'
	echo uncommitted | tee README >new
	assert_same_as_fresh --dirty
	assert_equal "$(layer_commits)" "$first"
}

@test "a commit that the base does not reach is nowhere on the task's disk" {
	use_own_images
	commit_file token "canary-$RANDOM-$RANDOM"
	use_setup '{run: "true"}'
	# The pattern is in two parts, so that it does not find itself.
	search='sudo grep -aq "canary-$0" /dev/vda && echo found || echo absent'
	number=$(cut -d- -f2- token)

	run -0 --separate-stderr run_vm --rm --disk 1G -- sh -c "$search" "$number"
	assert_equal "$output" found
	run -0 --separate-stderr run_vm --rm --disk 1G --base HEAD~ -- sh -c "$search" "$number"
	assert_equal "$output" absent
}

@test "a large project needs no setting, launches at once build one layer, and standby VMs follow it" {
	use_own_images
	mkdir many
	(cd many && seq 5000 | xargs touch)
	git add . && git commit -qm 'Add many files'
	run_vm --name a -- test -e many/5000 &
	run_vm --name b -- test -e many/5000
	wait $!
	assert_equal "$(layer_commits)" "$(git rev-parse HEAD)"
	assert_equal "$(task_field a .image)" "$(task_field b .image)"
	run -1 vmrun image rm "$(task_field a .image)"
	assert_contains "$output" 'used by task a, task b'

	standby 1
	commit_file README newer
	run_vm --name near -- grep -q newer README
	was_claimed near
	mkdir more
	(cd more && seq 2001 | xargs touch)
	git add . && git commit -qm 'Drift far'
	run_vm --name far -- test -e more/2001
	assert_equal "$(layer_commits | head -1)" "$(git rev-parse HEAD)"
	eventually 120 pool_is ready
	assert_equal "$(pool '.[].image')" "$(task_field far .image)"
	vmrun standby 0
}

@test "a setup that fails or is killed leaves the last good layer, and a task's commit makes none" {
	use_own_images
	commit_file script 'cp script ~/ran'
	use_setup '{run: . ./script, inputs: script}'
	good=$(git rev-parse HEAD)
	run_vm --name a -- sh -c 'echo "touch ~/from-task" >script; git commit -qam Task'
	vmrun fetch a

	run_vm --rm --base vmrun/a/latest -- sh -c 'test -e ~/ran && test -e ~/from-task'

	commit_file script 'curl -fs http://blocked.example/ || echo no luck; exit 3'
	run -125 run_vm --name failed -- true
	assert_contains "$output" '| no luck'
	assert_contains "$output" 'setup failed: command 1 of 1 (. ./script): it failed with status 3'
	assert_contains "$output" 'For setup to get through, add to it: allow: ["blocked.example'

	commit_file script 'sleep infinity'
	for delay in 0 2 6; do
		command vmrun run --accel "${VMRUN_TEST_ACCEL:-tcg}" --memory 512M --disk 2G -- true &
		helper_pids+=($!)
		eventually 60 has_build
		sleep "$delay"
		vmrun gc
		kill -KILL $!
		eventually 60 has_no_build
	done
	vmrun gc
	assert_no_build_left
	assert_equal "$(ls -A "$state_dir"/projects/*/bases)" a
	assert_equal "$(layer_commits)" "$good"
	run -0 run_vm --rm --base "$good" -- test -e ../ran -a ! -e ../from-task
	assert_lacks output setup
}

@test "for inputs that are on no local branch, setup runs in the task if that has its hosts" {
	use_own_images
	commit_file lock 1
	use_setup '{run: "grep -v broken lock >~/installed", inputs: lock, allow: example.invalid}'
	own=$(git rev-parse HEAD)
	echo 2 >lock

	run -0 --separate-stderr run_vm --name stale --dirty -- cat ../installed
	assert_equal "$output" 1
	assert_contains "$stderr" "not seen this task's lock. To have it run in the task, add: --allow 'example.invalid"
	run -0 --separate-stderr run_vm --name a --dirty --allow example.invalid -- sh -c 'cat ../installed; echo broken >lock'
	assert_equal "$output" 2
	assert_equal "$(bare for-each-ref --format='%(refname)' refs/heads/a)" refs/heads/a/latest

	run -0 --separate-stderr run_vm --name b --from a --allow example.invalid -- cat lock
	assert_equal "$output" broken
	assert_contains "$stderr" 'warning: setup failed: command 1 of 1'
	echo broken >lock
	run -125 run_vm --name failed --dirty --allow example.invalid -- true
	assert_contains "$output" 'setup failed: command 1 of 1'
	[[ ! -e $state_dir/tasks/failed ]]

	echo 3 >lock
	git add lock
	git checkout -q --detach "$(git commit-tree -m 'As in CI' "$(git write-tree)")"
	run -0 --separate-stderr run_vm --rm --allow example.invalid -- cat ../installed
	assert_equal "$output" 3
	assert_equal "$(layer_commits)" "$own"
}

@test "a fork of a --dirty task on a layer, after a send, is rescued and resumed without its original" {
	use_own_images
	use_setup '{run: "echo setup | tee generated >changed"}'
	git branch side "$(git commit-tree -p HEAD -m Side 'HEAD^{tree}')"
	echo forced.log >>.git/info/exclude
	echo user | tee forced.log >README
	git add -f forced.log
	start_task a --dirty
	in_task a 'git switch -qc on-side side; echo task | tee -a forced.log >>changed'
	git commit -qm Sent --allow-empty --only
	vmrun send a
	vmrun fork a --name b -d -- sleep infinity </dev/null
	vmrun discard --purge --force a
	git branch -qD side
	git reflog expire --expire=now --all
	git gc -q --prune=now
	vmrun gc
	vmrun image prune

	in_task b 'echo late >late; sync'
	kill -KILL "$(task_field b .pids.supervisor)"
	eventually 30 vmrun rescue b
	assert_equal "$(bare ls-tree --name-only b/latest | xargs)" 'README changed forced.log late'
	assert_equal "$(bare show b/latest:{README,changed,forced.log} | xargs)" 'user setup task user task'
	run -0 --separate-stderr vmrun resume b -- sh -ec 'git fsck --no-dangling; cat generated
		git log --no-walk=unsorted --format=%s HEAD origin/base' </dev/null
	assert_equal "$output" $'setup\nSide\nSent'
	vmrun fetch b
	git fsck
}

@test "the manual's setup installs a package from the host's registry, which the task cannot reach" {
	vmrun image build --accel "${VMRUN_TEST_ACCEL:-tcg}" node
	echo '{"dependencies": {"is-number": "7.0.0"}}' >package.json
	npm install --package-lock-only --omit-lockfile-registry-resolved --no-audit
	git add . && git commit -qm 'Add a dependency'
	yaml_example setup 1 >.vmrun.yaml
	run -125 run_vm --rm -- true
	assert_contains "$output" "may not set 'setup'"
	run -0 vmrun trust --yes
	assert_contains "$output" 'Run: npm ci'

	run -0 --separate-stderr run_vm --name t --image node --disk 8G -- node -p 'require("is-number")(5)'
	assert_equal "$output" true
	assert_equal "$(task_field t .rules)" '[]'
	layer=$(task_field t .image)
	vmrun discard --purge t
	vmrun image rm "$layer"
}

@test "a task's only write is saved, even if it has not reached the disk and never will" {
	n=0
	for script in 'echo work >README' \
		'git init -q /dev/shm/r; cd /dev/shm/r; git commit -qm work --allow-empty' \
		'sudo mount -t tmpfs none /var/tmp; git init -q /var/tmp/r; echo work >/var/tmp/r/file'; do
		run_vm --name "t$((++n))" -- sh -ec "$script"
		assert_contains "$(bare log --format=%s "--branches=t$n" ^"$(git rev-parse HEAD)")" work
	done
}

@test "a standby VM serves an agent, with its own image and key, on the project's layer" {
	use_own_images
	mkdir -p ~/.config/vmrun/agents
	cat >~/.config/vmrun/agents/mine.yaml <<-'END'
		description: My agent
		image: {env: {FROM_IMAGE: mine}}
		interactive: [sh]
		unattended: [sh, -c, 'echo $FROM_IMAGE $(cat ~/made) $0 ${MY_KEY:+key}', "{prompt}"]
		secret: [mine]
		secrets:
		  mine: {from-env: MY_KEY, upstream: "https://127.0.0.1:1", key-env: MY_KEY, url-env: MY_URL}
	END
	use_setup '{run: "echo setup $MY_KEY >~/made"}'
	export MY_KEY=a-key-that-stays-on-the-host

	standby 1 --agent mine
	run -0 --separate-stderr run_vm --name t --agent mine --prompt hello
	assert_equal "$output" 'mine setup hello key'
	was_claimed t
	vmrun standby 0
}
