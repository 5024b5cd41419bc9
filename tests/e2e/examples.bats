#!/usr/bin/env bats
# The examples of the README and the docs, word for word. Those that take minutes are in ../long.
# shellcheck disable=SC2154 # the helpers and `run` set variables
# shellcheck disable=SC2016 # scripts are for the guest's shell

load helpers
load examples
load upstream
load windows

teardown() {
	close_windows
	end_all_tasks
	((${#helper_pids[@]} == 0)) || kill "${helper_pids[@]}"
}

# Gives the project a `make test` and a ./job, and the user settings for examples.
prepare() {
	use_example_settings
	printf 'test:\n\t@echo tested; sleep $${PAUSE:-0}\n' >Makefile
	printf '#!/bin/sh\nsleep 1h\n' >job
	chmod +x job
	git add . && git commit -qm 'Add a test and a job'
}

@test "every example is named by a test, but for the benchmark's" {
	for file in "$source_dir"/README.md "$source_dir"/docs/{,dev/}*.md; do
		page=${file#"$source_dir"/} page=${page#docs/} page=${page%.md}
		[[ $page != dev/performance ]] || continue
		for n in $(seq "$(example "$page" 0)"); do
			grep -hv yaml_example "$source_dir"/tests/*/*.bats | grep -qE "example( \S+)? $page $n\b" ||
				fail "no test runs shell example $n of $page"
		done
		for n in $(seq "$(yaml_example "$page" 0)"); do
			grep -qE "yaml_example $page $n\b" "$source_dir"/tests/*/*.bats ||
				fail "no test reads YAML example $n of $page"
		done
	done
}

@test "the README's transcript" {
	use_example_settings
	replay_example README 2
	assert_equal "$(git show hi:hi.txt)" hi
}

@test "a first task" {
	use_example_settings
	use_example_editor 'Add a greeting'
	run_example first-task 1
	replay_example first-task 2
	replay_example first-task 3
	replay_example first-task 4
	replay_example first-task 5
	open_window w 100 30
	type_example w first-task 6
	answer_with w Makefile d
	answer_with w 'Item 2 of 2' 1
	answer_with w Overview c
	await w 'Status 0.'
	replay_example first-task 7
	assert_equal "$(task_field draft .state)" discarded
	git merge -q greeting
	assert_equal "$(<greeting)" hi
}

@test "the loop of picking" {
	prepare
	use_example_editor Retry
	open_window w 100 30
	type_example w review 1
	await w 'agent@fix-retry'
	enter w 'echo again >retry; exit'
	answer_with w 'Item 1 of 1' 1
	answer_with w Overview c
	await w 'Status 0.'
	assert_contains "$(screen_of w)" tested
	assert_equal "$(git show retry:retry)" again
}

@test "sending, reviewing, picking by script, and getting work back" {
	prepare
	start_task fix-retry
	in_task fix-retry 'mkdir src; echo 1 >src/retry.c; git add .; git commit -qm Retry; git push -q'
	git commit -q --allow-empty -m Newer
	run_example tasks 3
	in_task fix-retry 'git push -qf; echo 2 >notes.txt'
	assert_contains "$(run_example tasks 2)" tested
	assert_contains "$(run_example review 2)" src/retry.c

	yaml_example review 1 >plan.yaml
	run -1 vmrun pick fix-retry --branch retry --plan plan.yaml
	assert_contains "$output" 4f1c2ab9e07d
	yaml_example review 1 | sed -e '/^commit:/d' -e '/- message: |/,/Makefile/d' -e '/^accept/d' >plan.yaml
	run_example review 4 's/retry --all/all --all/'
	assert_equal "$(git diff --name-only main retry)" src/retry.c
	assert_equal "$(git diff --name-only main all | xargs)" 'notes.txt src/retry.c'
	run_example review 3 's/retry-2/& --all -m Rest/'
	assert_equal "$(git diff --name-only retry retry-2)" notes.txt

	id=$(bare rev-parse fix-retry/latest)
	run_example saving 3 "s/TASK/fix-retry/; s/ENTRY PATH/FETCH_HEAD notes.txt/; s/ ID / $id /"
	assert_equal "$(<notes.txt)" 2
	git branch -qD recovered
	replaced=$(bare for-each-ref --format='%(refname:lstrip=4)' refs/vmrun/fix-retry/replaced)
	run_example saving 4 "s|TASK|fix-retry|; s|SECONDS-N/B|$replaced|; s|/B'|/work'|"
	assert_equal "$(git log --format=%s -2 recovered | xargs)" 'Retry Add a test and a job'

	mkdir -p "$HOME/.config/vmrun"
	yaml_example reference 3 >"$HOME/.config/vmrun/triggers.yaml"
	in_task fix-retry 'touch crontab; git add crontab; git commit -qm Cron; git push -q; sync'
	run -3 vmrun review --check fix-retry
	assert_contains "$output" 'the nightly deploy'

	pid=$(task_field fix-retry .pids.supervisor)
	kill -KILL "$pid"
	eventually 30 is_gone "$pid"
	run_example saving 2
	assert_equal "$(task_field fix-retry '.limits | join(" ")')" file-size=4G
	run -0 run_example saving 1
	assert_contains "$output" vmrun/fix-retry/latest
}

@test "the network, and what a share hides" {
	mkdir -p ../app/node_modules
	cd ../app
	git init -q
	echo node_modules/ >.gitignore
	touch .env node_modules/module
	prepare
	run_example network 1 's/fix\b/t/'
	assert_equal "$(task_field t '.rules[-2:] | join(" ")')" '+docs.example.org -upload.example.com'
	run -0 vmrun show --hidden t
	while read -r line; do
		assert_contains "$(tr -s ' ' <<<"$output")" "$line"
	done < <(example shares 2 | tail -n +2 | tr -s ' ')

	make_repo "$HOME/src/library"
	touch "$HOME/src/library/cache.sqlite"
	run -0 --separate-stderr run_example shares 1
	assert_equal "$output" README
}

@test "a detached task, from several terminals" {
	prepare
	echo 'env: [PAUSE=5]' >>"$config"
	run_example tasks 1 '2,$d'
	pids=()
	for line in 2 3 4 5; do
		run_example tasks 1 "$line!d" >"../out.$line" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	assert_equal "$(cat ../out.{2,4} | xargs)" 'tested tested'
}

@test "standby VMs" {
	prepare
	assert_contains "$(run_example tasks 4)" tested
	was_claimed=$(vmrun logs --events "$(vmrun ls --json | jq -r '.[0].name')" | grep -c '"standby"')
	assert_equal "$was_claimed $(vmrun standby --json)" '1 []'
}

answer() {
	local line

	while IFS=$'\r' read -r line && [[ $line ]]; do
		echo "$line" >>heads
	done
	printf 'HTTP/1.1 200 OK\r\nContent-Length: 6\r\nConnection: close\r\n\r\nmodels'
}

@test "a secret" {
	use_example_settings
	serve api
	yaml_example network 1 | sed "s/api.example.com/127.0.0.1:$port/" >>"$config"
	export MODEL_API_KEY=key-123 SSL_CERT_FILE=$BATS_TEST_TMPDIR/api/cert no_proxy=127.0.0.1
	assert_equal "$(run_example network 2)" models
	assert_contains "$(<../api/heads)" 'x-api-key: key-123'
}

@test "agents, with a script in Claude Code's place" {
	use_example_settings
	mkdir "$HOME/.config/vmrun/agents"
	cat >"$HOME/.config/vmrun/agents/claude.yaml" <<-'EOF'
		image: {}
		interactive: [sh, -c, 'echo "token ${CLAUDE_CODE_OAUTH_TOKEN-none}"']
		unattended: [sh, -c, 'echo "$0" >prompt', "{prompt}"]
	EOF
	assert_contains "$(run_example agents 1)" '+Fix the retry loop'
	assert_equal "$(run_example agents 3)" 'token ...'
}

# is_read_as KEY: vmrun takes the file on standard input as settings, or as what that key names.
is_read_as() {
	if [[ $1 == settings ]]; then
		cat >.vmrun.yaml
	else
		cat >named.yaml
		echo "$1: named.yaml" >.vmrun.yaml
	fi
	vmrun trust --yes
}

@test "settings, recipes, user-data and presets are read" {
	touch requirements.txt
	yaml_example reference 1 | is_read_as settings
	yaml_example reference 2 | is_read_as settings
	yaml_example reference 4 | is_read_as settings
	yaml_example agents 1 | is_read_as settings
	yaml_example network 2 | is_read_as settings
	yaml_example network 1 | is_read_as settings
	yaml_example images 1 | is_read_as image
	yaml_example images 2 | is_read_as image
	yaml_example images 3 | is_read_as image
	yaml_example images 4 | is_read_as user-data
	rm .vmrun.yaml

	# A preset is read whole before its key is asked for.
	mkdir -p "$HOME/.config/vmrun/agents"
	cd "$HOME/.config/vmrun/agents"
	touch instructions.md
	yaml_example agents 2 >claude.yaml
	yaml_example agents 3 >mine.yaml
	yaml_example agents 4 >>mine.yaml
	unset ANTHROPIC_API_KEY MY_API_KEY
	for agent in claude mine; do
		run -125 run_vm --repo "$BATS_TEST_TMPDIR/project" --agent "$agent"
		assert_contains "$output" '_API_KEY is not set'
	done
}
