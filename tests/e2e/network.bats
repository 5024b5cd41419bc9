#!/usr/bin/env bats
# The guest reaches what was allowed, and that can change while it runs. Every server here is the
# test's own, on loopback.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load helpers

# How a guest asks for an address on the host's loopback.
proxy_port=127.0.0.1:3128

# serve NAME ADDRESS OPTIONS: runs the script on standard input for each connection. Sets $port.
serve() {
	local script=$BATS_TEST_TMPDIR/$1

	cat >"$script"
	socat -d -d "$2:0,$3,fork" "EXEC:bash $script" 2>"$script.log" >/dev/null 3>&- &
	helper_pids+=($!)
	eventually 20 grep -q 'listening on' "$script.log"
	port=$(sed -n 's/.*listening on.*:\([0-9]*\)$/\1/p' "$script.log" | head -1)
}

# It answers "hello", and /endless never finishes.
serve_web() {
	serve "$@" <<-'EOF'
		read -r _ path _
		while read -r line && [[ $line != $'\r' ]]; do :; done
		printf 'HTTP/1.1 200 OK\r\nConnection: close\r\n'
		[[ $path == /endless ]] && printf '\r\nbegun\n' && exec cat >/dev/null
		printf 'Content-Length: 6\r\n\r\nhello\n'
	EOF
}

forget_proxies() {
	unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
}

# with_hosts FILE COMMAND...: only that command has FILE as /etc/hosts.
with_hosts() {
	export -f run_vm vmrun
	export vm_timeout_s
	# shellcheck disable=SC2016 # for the inner shell
	unshare --map-root-user --mount bash -c 'mount --bind "$0" /etc/hosts && "$@"' "$@"
}

events() {
	vmrun logs --events t | jq -c "select(.event == \"$1\") | $2"
}

is_blocked() {
	[[ $(task_field t '.blocked[].rule') == "$1" ]]
}

@test "--rm keeps the audit log of a task that reached a host" {
	forget_proxies
	serve_web web TCP-LISTEN bind=127.0.0.2
	run -0 run_vm --rm --name t --allow "127.0.0.2:$port" -- curl -sx "$proxy_port" "http://127.0.0.2:$port/"
	assert_equal "$output" hello
	assert_equal "$(events connect .host)" '"127.0.0.2"'
	assert_no_vm_left
}

@test "rules and shares change with no restart, are logged, and are kept across resume" {
	forget_proxies
	serve_web web TCP-LISTEN bind=127.0.0.2
	web=127.0.0.2:$port
	mkdir ../data ../later && echo shared | tee ../data/file >../later/file
	start_task t --env TOKEN=private

	assert_contains "$(in_task t "curl -sx $proxy_port http://$web/")" "vmrun allow t $web"
	eventually 10 is_blocked "$web"
	assert_contains "$(vmrun ls)" ' 127.0.0.2 '
	assert_contains "$(vmrun show t)" "vmrun allow t $web"

	run -2 vmrun allow t 'not a host'
	vmrun allow t "$web"
	assert_equal "$(task_field t '.blocked | length')" 0
	assert_equal "$(in_task t "curl -sx $proxy_port http://$web/")" hello

	# A dead worker costs only its open connections.
	egress=$(worker_pid t vmrun-egress)
	kill -KILL "$egress"
	eventually 10 grep -q 'vmrun-egress ended' "$state_dir/tasks/t/host.log"
	in_task t "curl -sNx $proxy_port http://$web/endless || true; curl -sx $proxy_port http://$web/" >../held 3>&- &
	holder=$!
	eventually 60 grep -q begun ../held
	vmrun deny t "$web"
	wait "$holder"
	assert_contains "$(cat ../held)" "vmrun allow t $web"

	run -1 in_task t 'cat /shares/data/file'
	vmrun share t ../data
	# shellcheck disable=SC2016 # for the guest's shell
	in_task t 'cat /shares/data/file; exec 3</shares/data/file; echo open
		while test -e /shares/data; do sleep 0.2; done; cat <&3 || echo revoked' \
		>../held 3>&- &
	holder=$!
	eventually 60 grep -q open ../held
	vmrun unshare t data
	wait "$holder"
	assert_equal "$(xargs <../held)" 'shared open revoked'
	run -1 vmrun unshare t data

	vmrun share t kept=../data
	vmrun allow t "$web" '*.example.test'
	vmrun stop t
	vmrun deny t '*.example.test'
	vmrun share t ../later
	run -0 vmrun resume t -- sh -c "curl -sx $proxy_port http://$web/; ls /shares; cat /shares/kept/file" </dev/null
	assert_equal "${lines[*]}" 'hello kept later project shared'

	assert_equal "$(vmrun logs --events t | jq -r .event | grep -vx 'push\|save' | xargs)" \
		'boot refused allow connect connect deny refused refused share unshare share allow end deny share boot connect end'
	assert_equal "$(events boot '[.rules, .env]' | tail -1)" "[[\"+$web\",\"-*.example.test\"],[\"TOKEN\"]]"
	assert_equal "$(events connect '[.host, .port]' | uniq)" "[\"127.0.0.2\",$port]"
	run -0 vmrun logs --events t
	assert_lacks output private
}

@test "the host's proxy, its certificates and NO_PROXY are honoured" {
	forget_proxies
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
		-addext subjectAltName=DNS:origin.test -keyout ../key.pem -out ../ca.pem 2>/dev/null
	serve_web tls OPENSSL-LISTEN bind=127.0.0.1,verify=0,cert=../ca.pem,key=../key.pem
	serve proxy TCP-LISTEN bind=127.0.0.1 <<-EOF
		while read -r line && [[ \$line != \$'\r' ]]; do echo "\$line" >>../asked; done
		printf 'HTTP/1.1 200 OK\r\n\r\n'
		exec socat - TCP:127.0.0.1:$port
	EOF
	proxy=http://user:pass-word@127.0.0.1:$port
	serve_web web TCP-LISTEN bind=127.0.0.2
	echo 127.0.0.2 direct.test >../hosts

	HTTPS_PROXY=$proxy HTTP_PROXY=$proxy NO_PROXY=direct.test SSL_CERT_FILE=$PWD/../ca.pem \
		run -0 with_hosts ../hosts run_vm --name t --allow origin.test \
		--allow "direct.test:$port" --allow "127.0.0.2:$port" -- \
		sh -c "curl -sS https://origin.test/ http://direct.test:$port/; env"
	assert_equal "${lines[*]:0:2}" 'hello hello'
	assert_lacks output pass-word
	assert_contains "$(cat ../asked)" 'CONNECT origin.test:443'
	assert_contains "$(cat ../asked)" "$(printf user:pass-word | base64)"
	run -1 grep -F direct.test ../asked
	run -1 grep -r --exclude='*.qcow2' pass-word "$state_dir"
}
