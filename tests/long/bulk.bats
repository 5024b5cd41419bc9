#!/usr/bin/env bats
# A large download passes the proxy without piling up on the host, which sends far faster than an
# emulated guest takes.
#
#   VMRUN_TEST_BULK_MB   its size (1024)
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers
load ../e2e/internet

# shellcheck disable=SC2034 # for the helpers
vm_timeout_s=1800
peak_max_kb=$((32 * 1024))

assert_stayed_small() {
	local peak_kb

	peak_kb=$(awk '$1 == "VmHWM:" { print $2 }' "/proc/$2/status")
	echo "# $1: $peak_kb kB at most" >&3
	((peak_kb > 0 && peak_kb < peak_max_kb)) || fail "the $1 grew to $peak_kb kB"
}

@test "a 1 GB download arrives whole, while the proxy and the supervisor stay under 32 MB" {
	make_internet .. web.test
	helper_pids+=("$internet_pid")
	mkdir ../web
	echo "seq inf | head -c ${VMRUN_TEST_BULK_MB:-1024}M" >../web/answer
	printf '%s\n' 'sed -n "/^.$/q"; printf "HTTP/1.1 200 OK\r\n\r\n"; sh ../web/answer' >../web/serve
	serve_on_internet 80 socat -t 300 TCP4-LISTEN:80,fork 'EXEC:sh ../web/serve'
	serve_on_internet 81 socat -t 300 TCP4-LISTEN:81,fork 'EXEC:sh ../web/serve'
	on_internet start_task t --allow web.test --allow 192.0.2.7 --allow 192.0.2.7:81
	expected=$(sh ../web/answer | cksum)

	# The proxy reads the first as HTTP, and copies the second unread.
	for server in web.test 192.0.2.7:81; do
		run -0 in_task t "curl -sS $server | cksum"
		assert_equal "$output" "$expected"
	done
	assert_stayed_small proxy "$(worker_pid t vmrun-egress)"
	assert_stayed_small supervisor "$(task_field t .pids.supervisor)"
}
