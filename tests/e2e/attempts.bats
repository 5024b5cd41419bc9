#!/usr/bin/env bats
# `run --attempts` and `compare`. The manual's day, pools and failures are in attempts-day.bats.
# shellcheck disable=SC2016,SC2154 # for the guest's shell; the helpers and `run` set variables

load helpers
load examples
load tell

@test "attempts share one start, prompt and key, and compare tries each without the key" {
	use_toy_agent
	use_example_settings
	cat >>"$HOME/.config/vmrun/agents/toy.yaml" <<-EOF
		secret: [toy]
		secrets:
		  toy:
		    from-command: [sh, -c, 'echo asked >>$HOME/asked; echo key']
		    upstream: https://127.0.0.1:1
		    key-env: TOY_KEY
	EOF
	printf 'agent: toy\nmemory: 512M\n' >>"$config"
	echo edited >>README

	run -3 --separate-stderr vmrun run --name a --attempts 2 --dirty --prompt-file - \
		<<<'echo "$TOY_KEY $VMRUN_ATTEMPT" >mine; [ $VMRUN_ATTEMPT = 1 ] || { touch .envrc; exit 3; }'
	assert_equal "$output" "$(lines a-1 a-2)"
	assert_contains "$stderr" 'task a-2 has failed with status 3'
	assert_equal "$(bare rev-parse refs/vmrun/a-2/start)" "$(bare rev-parse refs/vmrun/a-1/start)"
	assert_equal "$(bare show a-2/latest:{README,mine} | xargs)" 'read me edited vmrun-placeholder 2'

	run -0 --separate-stderr vmrun compare --json a-2 a-1 -- \
		sh -c 'cat; echo "key ${TOY_KEY-none}"; touch built; grep -q 1 mine'
	assert_equal "$(jq -c 'map([.name, .exit_code, .output])' <<<"$output")" \
		'[["a-2",1,"key none\n"],["a-1",0,"key none\n"]]'
	assert_equal "$(jq -c '.[0] | [.files, .added, .removed, .findings[].path, .shared[]]' <<<"$output")" \
		'[4,3,0,".envrc",{"name":"a-1","files":3,"hunks":2,"same":false}]'
	assert_equal "$(<"$HOME/asked")" asked
	assert_equal "$(vmrun ls --all --json | jq -r '.[].name' | xargs)" 'a-1 a-2'
	assert_equal "$(bare for-each-ref --format='%(refname)' | cut -d/ -f3 | sort -u | xargs)" 'a-1 a-2'
	assert_equal "$(vmrun review --since-last --json a-1 | jq .since)" null
	assert_contains "$(vmrun compare a-1 a-2 | tr -s ' ')" 'a-1 exited (0) 3 +3 -0 0 - - 3 2 with a-2'

	# A later name that is taken is found before anything starts.
	vmrun discard --purge --force a-1
	run -125 vmrun run --name a --attempts 2 -- true
	assert_contains "$output" a-2
	assert_equal "$(vmrun ls --all --json | jq -r '.[].name')" a-2
}

@test "what attempts and compare refuse" {
	for count in 0 33 two; do
		run -125 run_vm --attempts "$count" -- true
		assert_contains "$output" 'a number from 1 to 32'
	done
	run -125 run_vm --attempts 2
	assert_contains "$output" 'cannot share your terminal'
	run -125 run_vm --attempts 10 --name "$(printf 'x%.0s' {1..38})" -- true
	assert_contains "$output" "x-10' cannot be the name of a task"
	run -1 vmrun compare nothing -- true
	assert_contains "$output" 'there is no task called nothing'
	run -2 vmrun compare --jobs 0 nothing -- true
	run -2 vmrun compare --memory 1G nothing
	assert_contains "$output" '--memory is for the VMs that run a command'
	assert_nothing_left
}
