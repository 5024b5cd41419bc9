#!/usr/bin/env bats
# Ports of the host's loopback in a guest: --host-port, and `vmrun forward --reverse`.
# shellcheck disable=SC2016,SC2154 # the guest's shell expands these; the helpers set variables

load helpers

# listen NAME 4|6 COMMAND: a server that runs COMMAND for each client. Its port goes in $NAME.
listen() {
	local log=$BATS_TEST_TMPDIR/$1.log address=127.0.0.1

	[[ $2 == 4 ]] || address='[::1]'
	socat -d -d -t 300 "TCP$2-LISTEN:0,bind=$address,fork" SYSTEM:"$3" >"$log" 2>&1 3>&- &
	helper_pids+=($!)
	eventually 30 grep -q 'listening on' "$log"
	printf -v "$1" %s "$(sed -n '/listening on/ { s/.*://p; q }' "$log")"
}

# ask ADDRESS/PORT...: the first line that each server sends to the guest.
ask() {
	vmrun exec t -- bash -c 'for at; do read -r line <"/dev/tcp/$at" && echo "$line" || echo none; done' \
		ask "$@" </dev/null 2>/dev/null | xargs
}

# ask_vsock PORT: the same with no listener in the guest, as a hostile one could ask.
ask_vsock() {
	vmrun exec t -- perl -e 'socket(S, 40, 1, 0) or die $!;
		connect(S, pack("S S L L x4", 40, 0, 65536 + shift, 2)); print <S> // "none\n"' "$1" </dev/null
}

events() {
	vmrun logs --events t | jq -sc "$1"
}

has_ports() {
	[[ $(task_field t '.host_ports | length') == "$1" ]]
}

@test "the guest reaches the host ports that it was given, and no other" {
	listen four 4 'echo four'
	listen other 4 'echo other; cat'
	listen counter 4 'wc -c'
	listen gone 4 true
	kill $! && wait $! || true
	# Some machines have no IPv6 at all.
	if grep -qs '^0*1 ' /proc/net/if_inet6; then listen six 6 'echo six'; else listen six 4 'echo six'; fi
	start_task t --host-port "$four" --host-port "66:$six" --host-port "7:$counter" --host-port "9:$gone"

	# A container would use an address other than 127.0.0.1.
	assert_equal "$(ask "127.0.0.1/$four" "::1/$four" "127.0.0.2/$four" localhost/66 "localhost/$other" localhost/9)" \
		'four four four six none none'
	assert_equal "$(ask_vsock 66) $(ask_vsock "$six") $(ask_vsock "$other")" 'six none none'
	# The answer comes only after the end of the request.
	run -0 vmrun exec t -- perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new("127.0.0.1:7");
		print $s "x" x 3e6; shutdown $s, 1; print <$s>' </dev/null
	assert_equal "$output" 3000000
	assert_equal "$(events 'map(select(.event == "connect" and .host == "localhost") | [.guest_port, .port])')" \
		"[[$four,$four],[$four,$four],[$four,$four],[66,$six],[66,$six],[7,$counter]]"
	run -0 vmrun show t
	assert_contains "$output" "$six, as the VM's 66"
	assert_contains "$output" "localhost:$gone: nothing on the host listens there"

	run -1 vmrun forward --reverse t "66:$other"
	assert_contains "$output" "leads to the host's port $six already"
	"$build_dir/bin/vmrun" forward --reverse t "5000:$other" >../address 3>&- &
	forward=$!
	helper_pids+=("$forward")
	eventually 60 test -s ../address
	assert_equal "$(<../address)" 127.0.0.1:5000
	assert_equal "$(task_field t '.host_ports[-1] | tojson')" "{\"guest\":5000,\"host\":$other,\"lasting\":false}"

	# The host ends even a connection that goes round the guest's listener.
	vmrun exec t -- perl -e '$| = 1; socket(S, 40, 1, 0);
		connect(S, pack("S S L L x4", 40, 0, 65536 + 5000, 2)); print while <S>' </dev/null >../held 3>&- &
	held=$!
	assert_equal "$(ask localhost/5000)" other
	eventually 60 grep -q other ../held
	kill -KILL "$forward"
	wait "$held"
	eventually 30 has_ports 4
	assert_equal "$(ask_vsock 5000)" none
	assert_equal "$(events 'map(select(.guest_port == 5000).event)')" '["forward","connect","connect","unforward"]'

	vmrun stop t
	vmrun resume --detach --host-port "66:$other" t -- sleep infinity </dev/null
	assert_equal "$(ask "localhost/$four" localhost/66 localhost/5000)" 'four other none'
}

@test "a bad port is refused, and a project's file needs trust to ask for one" {
	for bad in 0 65536 a:1 1: 127.0.0.1:80 1:2:3; do
		run -125 run_vm --host-port "$bad" -- true
		assert_contains "$output" "'$bad' is not HOSTPORT or GUESTPORT:HOSTPORT"
	done
	run -2 vmrun forward --reverse t 3200
	assert_contains "$output" 'vmrun itself uses port 3200'
	run -125 run_vm --host-port={1..33} -- true
	assert_contains "$output" 'at most 32 host ports'

	echo 'host-port: [15432:5432]' >.vmrun.yaml
	run -125 run_vm -- true
	assert_contains "$output" "is not trusted, so it may not set 'host-port'"
	run -0 vmrun trust --yes
	assert_contains "$output" "this machine's localhost:5432, as if it were you (in the VM, port 15432)"
}
