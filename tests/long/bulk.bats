#!/usr/bin/env bats
# A large download passes the proxy without piling up on the host, which sends far faster than an
# emulated guest takes.
#
#   VMRUN_TEST_BULK_MB   its size (1024)
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers
load ../e2e/forward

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
	unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
	mkdir ../web
	echo "seq inf | head -c ${VMRUN_TEST_BULK_MB:-1024}M" >../web/answer
	serve_script ../web
	helper_pids+=("$server_pid")
	start_task t --allow "127.0.0.1:$server_port"
	expected=$(sh ../web/answer | cksum)

	for tunnel in --no-proxytunnel --proxytunnel; do
		run -0 in_task t "curl -sS $tunnel --noproxy none 127.0.0.1:$server_port | cksum"
		assert_equal "$output" "$expected"
	done
	assert_stayed_small proxy "$(worker_pid t vmrun-egress)"
	assert_stayed_small supervisor "$(task_field t .pids.supervisor)"
}
