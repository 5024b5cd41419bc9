#!/usr/bin/env bats
# The guest reads what was shared, and writes none of it.

load helpers

@test "guest root cannot write to a share, even after remounting it" {
	mkdir ../data && echo kept >../data/file
	echo outside >../canary
	ln -s ../canary ../data/relative && ln -s "$BATS_TEST_TMPDIR/canary" ../data/absolute
	mkfifo ../data/fifo
	before=$(snapshot ../data && snapshot .)
	# shellcheck disable=SC2016 # for the guest's shell
	run -0 run_vm --rm --share ../data -- sudo sh -c '
		mount -o remount,rw /run/vmrun/host && mount -o remount,bind,rw /shares || exit
		grep -q "/shares virtiofs rw" /proc/mounts && cd /shares/data || exit
		for try in "echo x >file" "echo x >>file" "touch new" "touch file" "rm file" \
			"mv file b" "mkdir d" "ln -s a b" "ln file b" "chmod 0 file" "chown 0 file" \
			"truncate -s0 file" "touch ../project/.git/hooks/pre-commit" "mkdir ../new" \
			"touch /run/vmrun/host/base/objects/x" "cat relative" "cat absolute"; do
			sh -c "$try" 2>/dev/null && echo "could: $try"
		done
		ls; cat file'
	assert_equal "${lines[*]}" 'absolute file relative kept'
	assert_equal "$(snapshot ../data && snapshot .)" "$before"
}

@test "twenty shares work at once, and 100,000 files list under a limit of 1,024 descriptors" {
	shares=()
	for n in {1..20}; do
		mkdir "../s$n" && echo "$n" >"../s$n/n"
		shares+=(--share "../s$n")
	done
	mkdir -p ../many/{0..9}
	(cd ../many && printf '%s\n' {0..9}/{0..9999} | xargs touch)

	ulimit -n 1024
	# shellcheck disable=SC2016 # for the guest's shell
	run -0 run_vm --rm "${shares[@]}" --share big=../many -- sh -c \
		'echo $(cat /shares/s*/n | sort -n); find /shares/big -type f | sort -u | wc -l'
	assert_equal "${lines[0]}" "$(echo {1..20})"
	assert_equal "${lines[1]}" 100000
}

@test "a private checkout is readable, git works on it, and changes show within two seconds" {
	chmod 700 .
	echo old >rewritten
	start_task t
	assert_equal "$(in_task t 'git -C /shares/project log --format=%s')" 'First commit'
	assert_equal "$(in_task t 'cd /shares/project; cat README rewritten; ! test -e new')" $'read me\nold'

	echo replaced >next && mv next README
	echo new >rewritten
	echo added >new
	sleep 2
	assert_equal "$(in_task t 'cd /shares/project; cat README rewritten new')" $'replaced\nnew\nadded'
}

@test "a share that is missing, or whose name is taken, stops the launch" {
	run -125 run_vm --share ../missing -- true
	assert_contains "$output" "cannot share '../missing'"

	mkdir -p ../a/src ../b/src
	run -125 run_vm --share ../a/src --share ../b/src -- true
	assert_contains "$output" NAME=DIR
	assert_nothing_left
}
