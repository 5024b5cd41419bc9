#!/usr/bin/env bats
# The guest can use a key, and never holds it. The upstreams are this test's own, on loopback.

load helpers
load upstream

placeholder=vmrun-placeholder

# One request, on standard input and output. Each head is added to `heads`.
answer() {
	local path line key

	read -r _ path _ || return
	echo "$path" >>heads
	while IFS=$'\r' read -r line && [[ $line ]]; do
		echo "$line" >>heads
		[[ $line != x-api-key:* ]] || key=${line#*: }
	done
	if [[ $path == /v1/redirect ]]; then
		printf 'HTTP/1.1 307 Moved\r\nLocation: /v1/moved\r\nContent-Length: 0\r\n'
		printf 'Connection: close\r\n\r\n'
		return
	fi
	printf 'HTTP/1.1 200 OK\r\nEcho: %s\r\nTransfer-Encoding: chunked\r\n' "$key"
	printf 'Connection: close\r\n\r\n6\r\nfirst\n\r\n'
	until [[ -e go-on ]] || ((SECONDS > 120)); do sleep 0.1; done
	printf '%x\r\nlast %s\r\n0\r\n\r\n' $((5 + ${#key})) "$key"
}

# found_in PATH: which of the placeholder and the keys a file or a folder holds. tar skips holes,
# where reading them would make the host allocate all of a guest's memory.
found_in() {
	tar --create --sparse --dereference --file - "$1" 2>/dev/null | tr -s '\0' |
		grep -aozF -e "$placeholder" -e "$key" | sort -zu | xargs -0
}

@test "a missing key is reported before boot" {
	define_secret model https://127.0.0.1:1
	unset MODEL_KEY
	run ! run_vm --secret model -- true
	assert_contains "$output" "no key for the secret 'model'"
	assert_contains "$output" MODEL_KEY
	assert_equal "$(vmrun ls --all --json)" '[]'
}

# shellcheck disable=SC2016 # for the guest's shell
@test "only the right upstream gets the key, and nothing of the guest's holds it" {
	unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
	key=sk-$(openssl rand -hex 16)
	serve good && define_secret model "https://127.0.0.1:$port/v1"
	define_secret anthropic "https://127.0.0.1:$port"
	serve bad && define_secret other "https://127.0.0.1:$port"
	SSL_CERT_FILE=$BATS_TEST_TMPDIR/good/cert MODEL_KEY=$key OTHER_KEY=$key-2 ANTHROPIC_KEY=$key-3 \
		start_task t --secret model --secret other --secret anthropic

	in_task t 'curl -sSNi -H "x-api-key: $MODEL_KEY" "$MODEL_URL/stream?q=1" | tee ~/answer
		env >~/env; sync' >../streamed 3>&- &
	eventually 60 grep -q first ../streamed
	run -1 grep -F last ../streamed
	touch ../good/go-on
	wait $!
	assert_contains "$(cat ../streamed)" "Echo: ${key//?/*}"
	assert_contains "$(cat ../streamed)" "last ${key//?/*}"
	assert_equal "$(grep -i -e '^/' -e key ../good/heads)" $'/v1/stream?q=1\n'"x-api-key: $key"

	run -0 in_task t 'curl -sSi "$MODEL_URL/redirect"; curl -sSi "$OTHER_URL/"'
	assert_contains "$output" 'HTTP/1.1 307'
	assert_contains "$output" 'HTTP/1.1 502'
	assert_contains "$output" 'certificate is not trusted'
	run -1 grep -F moved ../good/heads
	[[ ! -e ../bad/heads ]]
	assert_contains "$(vmrun logs --events t)" /stream

	# A secret with a vendor's name has that vendor's limits.
	run -0 in_task t 'for body in "{\"mcp_servers\": [{}]}" "{}"; do
		curl -sS -d "$body" "$ANTHROPIC_URL/v1/messages"; done; curl -sS -d x "$ANTHROPIC_URL/v1/files"'
	assert_contains "$output" "secret 'anthropic': the body's 'mcp_servers' asks for remote-mcp"
	assert_contains "$output" 'requests: ["POST /v1/files"]'
	assert_equal "$(grep -e ^/v1/messages -e ^/v1/files ../good/heads)" /v1/messages
	assert_contains "$(vmrun logs --events t)" 'lift: [remote-mcp]'

	# Finding the placeholder shows that each search can find something.
	memory=$(find "/proc/$(task_field t .pids.qemu)/fd" -lname '/memfd:memory-backend*')
	assert_equal "$(found_in "$memory")" "$placeholder"
	assert_equal "$(found_in "$(find "$state_dir" -name disk.qcow2)")" "$placeholder"
	assert_equal "$(found_in "$state_dir")" "$placeholder"

	# Only root can read the environment of the broker, which is not dumpable.
	[[ $(worker_pid t vmrun-broker) ]]
	started_with=$(for pid in $(task_processes t); do
		cat "/proc/$pid/"{cmdline,environ} 2>/dev/null || true
	done | tr '\0' '\n')
	assert_contains "$started_with" vmrun-broker
	assert_contains "$started_with" qemu-system
	assert_lacks started_with "$key"
}
