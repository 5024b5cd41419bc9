#!/usr/bin/env bats
# Programs that know of no proxy reach allowed hosts, though the VM has no network card.
# shellcheck disable=SC2016,SC2154 # the guest's shell expands these; the helpers set variables

load helpers
load internet

# serve PORT SCRIPT: runs it for each connection, over IPv4 and IPv6.
serve() {
	echo "$2" >"../serve-$1"
	serve_on_internet "$1" socat -t 60 "TCP6-LISTEN:$1,fork,ipv6only=0" "EXEC:sh ../serve-$1"
}

in_bash() {
	vmrun exec t -- bash -eo pipefail -c "$1" </dev/null
}

@test "any TCP program reaches an allowed host, and no other, with no setting" {
	make_internet .. web.test git.test other.test
	helper_pids+=("$internet_pid")
	serve 80 'sed -n "/^.$/q"; printf "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nhello\n"'
	serve 25 'echo welcome; wc -c'
	serve 9418 'exec git daemon --inetd --export-all --log-destination=none --base-path=..'
	on_internet start_task t --allow web.test --allow web.test:25 --allow git.test:9418 \
		--allow 192.0.2.7 --allow 192.0.2.7:25 --allow 192.0.2.7:9418 \
		--allow '[2001:db8::7]:25' --allow 192.0.2.7:81 --address-range 10.9.0.0/20

	# As any user. The server on port 25 speaks first, and answers only after a half-close.
	run -0 in_bash 'sudo env -i su - root -c "curl -sS http://web.test/"
		git ls-remote git://git.test/project main | cut -f 1
		for host in web.test 192.0.2.7 2001:db8::7; do head -n 1 </dev/tcp/$host/25; done
		perl -e "\$| = 1; print q(x) x 3e6; shutdown STDOUT, 1; print STDERR <STDIN>" \
			2>&1 <>/dev/tcp/web.test/25 >&0'
	assert_equal "${lines[*]}" "hello $(git rev-parse main) welcome welcome welcome welcome 3000000"

	# connect() itself fails, for a host that is refused and for a port with no server. So does UDP.
	run -0 in_bash 'for to in other.test/25 2001:db8::8/25 192.0.2.7/81; do
			! (: </dev/tcp/$to) || echo connected
		done
		exec 3<>/dev/udp/192.0.2.7/123 4<>/dev/udp/2001:db8::7/123
		for fd in 3 4; do echo >&$fd; ! timeout 60 head -c 1 <&$fd; done
		! (: </dev/tcp/10.9.0.9/25)
		curl -sS http://other.test/ https://other.test/ || cat $VMRUN_REFUSALS'
	assert_lacks output connected
	assert_contains "$output" '/dev/tcp/other.test/25: Connection refused'
	assert_contains "$output" $'On the host, run:\nvmrun allow t other.test\n'
	assert_contains "$output" 'on the host, run: vmrun allow t other.test:25'
	assert_contains "$output" "'standard input': No route to host"
	assert_contains "$output" "'standard input': Permission denied"
	assert_contains "$output" '10.9.0.9 is in the range of made-up addresses'
	assert_contains "$output" 'alert access denied'
	assert_contains "$output" 'cannot connect to 192.0.2.7:81'
	eventually 10 is_blocked 'other.test:25 [2001:db8::8]:25 other.test other.test'
	assert_contains "$(vmrun ls)" other.test

	# The guest's own names and servers stay in the guest, and /etc/hosts comes first.
	run -0 in_bash 'getent ahostsv4 localhost | awk "/STREAM/ { print \$1 }" | uniq
		getent hosts "$(getent ahostsv4 web.test | awk "{ print \$1; exit }")" | awk "{ print \$2 }"
		echo 192.0.2.7 mail.test | sudo tee -a /etc/hosts >/dev/null
		head -n 1 </dev/tcp/mail.test/25
		perl -MIO::Socket::INET -e "\$server = IO::Socket::INET->new(LocalPort => 8000, Listen => 9);
			print IO::Socket::INET->new(qq(\$_:8000)) ? qq(own\n) : \$! for @ARGV" \
			0.0.0.0 "$HOSTNAME" "$(hostname -I | cut -d " " -f 1)"'
	assert_equal "${lines[*]}" '127.0.0.1 web.test welcome own own own'

	# A container on a bridge, which asks a public name server.
	run -0 vmrun exec --root t -- bash -ec 'ip netns add box
		printf "%s\n" "link add box0 type bridge" "link add out type veth peer in netns box" \
			"link set out master box0 up" "address add 172.30.0.1/24 dev box0" \
			"link set box0 up" | ip -batch -
		printf "%s\n" "address add 172.30.0.2/24 dev in" "link set in up" \
			"route add default via 172.30.0.1" | ip -netns box -batch -
		echo 1 >/proc/sys/net/ipv4/ip_forward
		echo nameserver 192.0.2.53 >/etc/resolv.conf
		ip netns exec box bash -c "head -n 1 </dev/tcp/web.test/25; ! : </dev/tcp/other.test/25"
	' </dev/null
	assert_equal "${lines[0]}" welcome
	assert_contains "$output" 'Connection refused'
}

is_blocked() {
	[[ $(task_field t '[.blocked[].rule] | sort | join(" ")') == "$(xargs -n 1 <<<"$1" | sort | xargs)" ]]
}
