#!/usr/bin/env bats
# The walls around a real VM, and between two tasks. Every canary and server is this test's own.
# shellcheck disable=SC2016,SC2154 # the guest's shell expands these; the helpers set variables

load helpers
load upstream

answer() {
	local line

	while IFS=$'\r' read -r line && [[ $line ]]; do echo "$line" >>heads; done
	printf 'HTTP/1.1 200 OK\r\nContent-Length: 8\r\nConnection: close\r\n\r\nupstream'
}

# with_landlock ABI COMMAND...: the command may be one of the helpers.
with_landlock() {
	export -f start_task run_vm vmrun
	vm_timeout_s=$vm_timeout_s "$build_dir/tests/old-landlock" "$1" bash -c '"$@"' - "${@:2}"
}

# assert_walled PID FILTERS
assert_walled() {
	assert_equal "$(awk '/^(CapEff|NoNewPrivs|Seccomp_filters):/ { print $2 }' "/proc/$1/status" | xargs)" \
		"0000000000000000 1 $(($2 + $(awk '/^Seccomp_filters:/ { print $2 }' /proc/self/status)))"
	grep -Eq '^Max core file size +[01] +[01] ' "/proc/$1/limits"
	assert_equal "$(ps -o tty= -p "$1" | xargs)" '?'
}

@test "a wall that cannot be raised stops the launch, and doctor names it" {
	run -0 vmrun doctor --json --no-boot
	assert_equal "$(jq -r '.[] | select(.ok).name' <<<"$output" |
		grep -x 'namespaces\|landlock\|seccomp' | xargs)" 'namespaces landlock seccomp'
	run -0 with_landlock 2 vmrun doctor --no-boot
	assert_contains "$output" 'the broker can reach any port'

	run -125 with_landlock 0 run_vm -- true
	assert_contains "$output" 'the sandboxes need Landlock'
	assert_contains "$output" CONFIG_SECURITY_LANDLOCK
	run -125 with_landlock 1 run_vm -- true
	assert_contains "$output" 'Boot Linux 5.19'
	run -1 with_landlock 0 vmrun doctor --json
	assert_equal "$(jq -r '.[] | select((.ok or .optional) | not).name' <<<"$output")" landlock

	# The limit is that of this one namespace.
	run -125 unshare --map-root-user sh -c 'echo 0 >/proc/sys/user/max_user_namespaces &&
		exec timeout 60 vmrun run --accel tcg -- true'
	assert_contains "$output" 'sysctl user.max_user_namespaces'
	assert_nothing_left
}

# Gives the task `owner` a branch, a line on its terminal, a forwarded port and a use of its key.
furnish_owner() {
	in_task owner 'echo "$MODEL_URL" >~/url; curl -sS "$MODEL_URL/own"' >../reply
	assert_equal "$(<../reply)" upstream
	secret_url=$(in_task owner 'cat ~/url')
	ids=$(vmrun exec owner -- sh -ec 'cat >/tmp/server.pl
		setsid -f perl /tmp/server.pl 127.0.0.1 8000 >/dev/null 2>&1
		echo private >file && git add file && git commit -qm Private && git push -q origin HEAD:mine
		until ss -Hlt "sport = 8000" | grep -q .; do sleep 0.2; done
		git rev-parse HEAD HEAD:file' <"$BATS_TEST_DIRNAME/forward.pl")
	commit=${ids%$'\n'*} blob=${ids#*$'\n'}

	"$build_dir/bin/vmrun" forward owner 0:8000 >../url 2>/dev/null 3>&- &
	helper_pids+=($!)
	eventually 30 test -s ../url
	assert_equal "$(curl -sS --max-time 60 "$(<../url)")" 'hello from the guest'
	assert_contains "$(vmrun logs owner)" terminal-canary
}

@test "a task cannot reach another's branches, objects, terminal, ports or secrets" {
	unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
	serve model && define_secret model "https://127.0.0.1:$port"
	SSL_CERT_FILE=$BATS_TEST_TMPDIR/model/cert MODEL_KEY=key-canary run_vm --detach --name owner \
		--secret model -- sh -c 'echo terminal-canary; exec sleep infinity' </dev/null >/dev/null
	with_landlock 2 start_task other
	furnish_owner

	for worker in vmrun-vsock vmrun-shares vmrun-broker; do
		assert_walled "$(worker_pid owner "$worker")" 1
	done
	assert_walled "$(task_field owner .pids.qemu)" 2

	mkdir ../later && echo live >../later/file
	vmrun share other ../later
	# It holds both tasks' folders and the bare clone.
	vmrun share other state="$HOME/.local"
	run -0 in_task other "commit=$commit blob=$blob secret=$secret_url forwarded=$(<../url)"'
		cat /shares/later/file
		git ls-remote origin | grep -e owner -e mine -e $commit && echo "could: list"
		for try in "git fetch origin owner/mine" "git fetch origin refs/heads/owner/mine" \
			"git fetch origin $commit" "git fetch origin $blob" "git cat-file -e $blob" \
			"git -C /shares/project cat-file -e $blob" "git push origin :owner/mine" \
			"curl -f http://127.0.0.1:8000/" "curl -f -x 127.0.0.1:3128 $forwarded" \
			"curl -f $secret/stolen" "curl -f -x 127.0.0.1:3128 $secret/stolen"; do
			$try >/dev/null 2>&1 && echo "could: $try"
		done
		sudo find /shares/state ! -type d
		git commit -qm Other --allow-empty && git push -qf origin HEAD:mine HEAD:owner/mine

		# The port on the host that, for the owner, leads to its broker.
		perl -e "\$SIG{PIPE} = q(IGNORE); socket S, 40, 1, 0 or die;
			connect S, pack q(S x2 L L x4), 40, 100, 2;
			syswrite S, qq(GET /stolen HTTP/1.1\r\nHost: x\r\n\r\n); print <S>"'
	assert_equal "$output" live
	assert_equal "$(bare rev-parse owner/mine)" "$commit"
	assert_equal "$(bare log -1 --format=%s other/owner/mine)" Other
	run -1 grep stolen ../model/heads
	assert_equal "$(vmrun logs --events other | jq -r 'select(.event == "refused").host' | uniq)" 127.0.0.1

	# What a worker says of a call that it was denied becomes the task's error.
	kill -SYS "$(worker_pid other vmrun-shares)"
	run ! vmrun wait other
	assert_contains "$(task_field other .error)" 'vmrun-shares failed: its sandbox denied the system call'
	assert_contains "$(task_field other .error)" 'please report it'
}
