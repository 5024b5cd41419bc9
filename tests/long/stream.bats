#!/usr/bin/env bats
# A model can think for a long time between two pieces of its answer.

load ../e2e/helpers
load ../e2e/upstream

vm_timeout_s=900

answer() {
	local line

	while IFS=$'\r' read -r line && [[ $line ]]; do :; done
	printf 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nfirst\n\r\n'
	sleep 620
	printf '5\r\nlast\n\r\n0\r\n\r\n'
}

@test "a brokered response survives more than ten minutes of silence" {
	unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
	serve slow && define_secret model "https://127.0.0.1:$port"
	export SSL_CERT_FILE=$BATS_TEST_TMPDIR/slow/cert MODEL_KEY=sk-for-this-test
	run -0 run_vm --rm --secret model -- sh -c 'curl -sSN "$MODEL_URL/"' </dev/null
	assert_equal "$output" $'first\nlast'
}
