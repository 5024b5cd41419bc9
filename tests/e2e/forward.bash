# Web servers on the host's loopback, for suites that move bytes through the proxy.

# serve_script DIR: answers each request by running DIR/answer, with the path in $1.
# Sets server_pid and server_port.
serve_script() {
	cat >"$1/serve" <<-'END'
		read -r _ path _
		while read -r line && [ ${#line} -gt 1 ]; do :; done
		printf 'HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n'
		exec sh answer "$path"
	END
	env --chdir="$1" socat -d -d -t 300 TCP4-LISTEN:0,bind=127.0.0.1,fork,backlog=512 \
		EXEC:'sh serve' >"$1/log" 2>&1 3>&- &
	# shellcheck disable=SC2034 # for the caller
	server_pid=$!
	eventually 30 grep -q 'listening on' "$1/log"
	# shellcheck disable=SC2034
	server_port=$(sed -n '/listening on/ { s/.*://p; q }' "$1/log")
}
