#!/usr/bin/env bats
# Connections into a guest through `vmrun forward`, and out of it through the proxy, in one VM.
# shellcheck disable=SC2016,SC2154 # the guest's shell expands these; the helpers set variables

load helpers
load forward

web=$BATS_FILE_TMPDIR/web

setup_file() {
	enter_project
	mkdir "$web"
	cat >"$web/answer" <<-'END'
		case $1 in
		/crowd*) echo >>arrived && flock --shared gate echo together ;;
		/endless) exec cat /dev/zero ;;
		*) echo hello from the host ;;
		esac
	END
	serve_script "$web"
	export server_pid server_port
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=own-ca -keyout ../key -out ../ca 2>/dev/null
	NODE_EXTRA_CA_CERTS=$PWD/../ca start_task t --allow "127.0.0.1:$server_port" 3>&-
	vmrun exec t -- sh -c 'cat >/tmp/server.pl
		setsid -f perl /tmp/server.pl 127.0.0.1 8000 >/dev/null 2>&1
		setsid -f perl /tmp/server.pl ::1 8006 >/dev/null 2>&1
		until [ "$(ss -Hlt "sport = 8000 or sport = 8006" | wc -l)" = 2 ]; do sleep 0.2; done
	' <"$BATS_TEST_DIRNAME/forward.pl"
}

enter_project() {
	export PATH=$build_dir/bin:$PATH
	export XDG_DATA_HOME=${VMRUN_TEST_DATA:-$build_dir/test-data}
	unset XDG_STATE_HOME XDG_CONFIG_HOME "${!GIT_@}" {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
	export GIT_CONFIG_NOSYSTEM=1
	use_home "$BATS_FILE_TMPDIR/home"
	[[ -d $BATS_FILE_TMPDIR/project ]] || make_repo "$BATS_FILE_TMPDIR/project"
	cd "$BATS_FILE_TMPDIR/project" || return
}

setup() {
	enter_project
}

teardown() {
	((${#helper_pids[@]} == 0)) || kill "${helper_pids[@]}" 2>/dev/null || true
}

teardown_file() {
	end_all_tasks
	kill "$server_pid"
}

# forward GUEST_PORT: sets url, port and forward_pid. Its complaints go to the file in $said.
forward() {
	said=$BATS_TEST_TMPDIR/said-$1
	"$build_dir/bin/vmrun" forward t "0:$1" >"$said.url" 2>"$said" 3>&- &
	forward_pid=$!
	helper_pids+=("$forward_pid")
	eventually 30 test -s "$said.url"
	url=$(<"$said.url")
	port=${url##*:} port=${port%/}
}

get() {
	curl --no-progress-meter --max-time 120 "$@"
}

has_lines() {
	(($(wc -l <"$1") == $2))
}

@test "a guest's server loads on the host, which listens on its loopback only" {
	forward 8000
	assert_equal "$(get "$url")" 'hello from the guest'
	run -0 ss -Hltn "sport = $port"
	assert_silent awk '$4 !~ /^(127\.0\.0\.1|\[::1\]):/' <<<"$output"
	assert_contains "$output" "127.0.0.1:$port"

	# The answer comes only after the end of the request.
	run -0 socat -t 120 - "TCP4:127.0.0.1:$port" < <(printf 'POST /count\r\n\r\n%1000000s' '')
	assert_equal "$output" 1000000

	forward 8006
	assert_equal "$(get "$url")" 'hello from the guest'
}

@test "a bad port, a port in use and a port with no server each get a clear line" {
	run -2 vmrun forward t 0.0.0.0:80:80
	assert_contains "$output" 'is not PORT or HOSTPORT:PORT'

	forward 9
	run -1 vmrun forward t "$port:8000"
	assert_contains "$output" "127.0.0.1:$port: Address already in use"

	run ! get "$url" "$url"
	assert_equal "$(<"$said")" "vmrun: nothing listens on port 9 of the guest's loopback"
}

@test "a WebSocket opens, and carries frames both ways" {
	forward 8000
	exec {socket}<>"/dev/tcp/127.0.0.1/$port"
	printf '%s\r\n' 'GET / HTTP/1.1' 'Host: localhost' 'Upgrade: websocket' 'Connection: Upgrade' \
		'Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==' 'Sec-WebSocket-Version: 13' '' >&"$socket"
	assert_contains "$(timeout 60 head -n 5 <&"$socket")" 'Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo='
	for _ in 1 2; do
		printf '\x81\x82\x01\x02\x03\x04ik' >&"$socket" # "hi", masked
		assert_equal "$(timeout 60 head -c 4 <&"$socket")" $'\x81\x02HI'
	done
}

@test "200 connections are forwarded at once, beside one that has stalled" {
	forward 8000
	exec {stalled}<>"/dev/tcp/127.0.0.1/$port"
	printf 'GET /endless HTTP/1.1\r\n\r\n' >&"$stalled"
	read -r -t 60 -n 1 -u "$stalled" _

	run -0 get --parallel --parallel-immediate --parallel-max 200 "${url}crowd[1-200]"
	assert_equal "$(grep -cx together <<<"$output")" 200
	assert_equal "$(timeout 120 head -c 10000000 <&"$stalled" | wc -c)" 10000000
}

@test "200 connections pass the proxy at once, beside one that has stalled" {
	touch "$web/arrived"
	exec {gate}>"$web/gate"
	flock "$gate"
	in_task t "get='curl --no-progress-meter --max-time 120 -x 127.0.0.1:3128'
		site=http://127.0.0.1:$server_port"'
		$get -p $site/endless 2>/dev/null | {
			head -c 1 >/dev/null
			$get --parallel --parallel-immediate --parallel-max 200 "$site/crowd[1-200]"
			head -c 10000000 | wc -c
		}' >../answers 3>&- &
	eventually 120 has_lines "$web/arrived" 200
	flock --unlock "$gate"
	wait $!
	assert_equal "$(grep -cx together ../answers)" 200
	assert_equal "$(tail -n 1 ../answers)" 10000000
}

@test "tools trust the host's certificates, under sudo too, and can learn why the proxy refused" {
	run -0 in_task t 'env; sudo env -i apt-config dump Acquire::http Acquire::https
		sudo sh -c "cat \$NODE_EXTRA_CA_CERTS"; grep -c BEGIN "$CURL_CA_BUNDLE"'
	assert_lacks output 127.0.0.1:3128
	assert_contains "$output" 'Acquire::https::CaInfo'
	assert_contains "$output" "$(<../ca)"
	((lines[-1] > 100))

	vmrun deny t "127.0.0.1:$server_port"
	run -0 in_task t "! curl -sp -x 127.0.0.1:3128 127.0.0.1:$server_port; cat \$VMRUN_REFUSALS"
	assert_contains "$output" "vmrun allow t 127.0.0.1:$server_port"
}

@test "forward ends with its task" {
	forward 8000
	vmrun stop t
	wait "$forward_pid"
	assert_equal "$(<"$said")" 'vmrun: task t has ended'
}
