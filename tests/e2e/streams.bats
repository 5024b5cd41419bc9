#!/usr/bin/env bats
# The command's streams, status and environment, and bulk through vsock.

load helpers

@test "the three streams are byte-exact, and the status is the command's" {
	printf 'a\r\n\0\377\003\004' >../in
	status=0
	run_vm --rm -- sh -c 'tee /dev/stderr; printf end; exit 42' <../in >../out 2>../err || status=$?
	assert_equal "$status" 42
	cmp ../err ../in
	cmp ../out <(cat ../in && printf end)
	assert_nothing_left
}

@test "200 MB pass through standard input and output" {
	head -c 200M /dev/urandom >../in
	run_vm --rm -- cat <../in >../out
	cmp ../in ../out
}

# An emulated guest takes two minutes to hash 200 MB, so that size has to be asked for.
@test "a large push arrives intact" {
	mkdir ../data
	head -c "${VMRUN_TEST_PUSH_MB:-10}M" /dev/urandom >../data/big
	run_vm --name t --share ../data -- sh -ec 'cp /shares/data/big .
		git config core.compression 0 && git add big && git commit -qm big && git push -q'
	bare cat-file blob t/work:big | cmp - ../data/big
}

@test "the guest gets the variables and the machine that were asked for, and no others" {
	export PASSED='from the host' KEPT=secret
	# shellcheck disable=SC2016 # for the guest's shell
	run -0 run_vm --name t --rm --cpus 2 --disk 3G --env PASSED --env 'SET=a=b c' -- sh -c \
		'echo "$PASSED|$SET|$KEPT|$(id -un)|$PWD|$(git branch --show-current)|$(nproc)"
		df -BG --output=size / | tail -1 | tr -d " "; ls /sys/class/net; test ! -t 0'
	assert_equal "${lines[0]}" 'from the host|a=b c||agent|/home/agent/repo|work|2'
	assert_equal "${lines[*]:1}" '3G lo vmrun0'
}

@test "a reader that stops ends the command as a pipe would" {
	run_vm --rm --name t -- yes | head -1 >../out
	assert_equal "${PIPESTATUS[0]} $(cat ../out)" '141 y'
	# Some of its output went unseen.
	assert_equal "$(vmrun logs t | head -2 | xargs)" 'y y'
}

@test "a command that is not there exits 127" {
	run -127 run_vm --rm -- no-such-program
	assert_contains "$output" no-such-program
}

@test "--timings names each phase on standard error, and they add up" {
	run -3 --separate-stderr run_vm --rm --timings -- sh -c 'echo out; exit 3'
	assert_equal "$output" out
	# shellcheck disable=SC2154 # `run` sets it
	assert_equal "$(awk '$3 == "ms" { print $1 }' <<<"$stderr" | xargs)" \
		'checks image supervisor history shares boot setup network clone start command ending total'
	assert_equal "$(awk '$3 == "ms" { sum += $1 == "total" ? -$2 : $2 } END { print sum }' <<<"$stderr")" 0
	assert_nothing_left

	run -125 run_vm --timings --base no-such-commit -- true
	assert_contains "$output" unfinished
	assert_contains "$output" no-such-commit
}

@test "a time-out stops the command and exits 124" {
	run -124 run_vm --name t --timeout 1s -- sleep 100
	assert_contains "$output" time-out
	assert_equal "$(task_field t '"\(.state) \(.exit_code)"')" 'stopped 124'
	assert_silent supervisors
}
