# A small internet of a test's own: a network namespace with its own /etc/hosts. Any port is free
# there, and its addresses are not loopback's, which a guest keeps to itself.
# shellcheck disable=SC2016,SC2154 # the inner shell expands these; the helpers set variables

# make_internet DIR NAME...: each name is at 192.0.2.7, which is also [2001:db8::7]. Exports
# internet_pid, for the caller to end. A rule must allow that address too, since it is reserved.
make_internet() {
	unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
	printf '127.0.0.1 localhost\n192.0.2.7 %s\n' "${*:2}" >"$1/hosts"
	unshare --map-root-user --net --mount sh -ec 'mount --bind "$0/hosts" /etc/hosts
		ip link set lo up
		ip address add 192.0.2.7 dev lo
		ip address add 2001:db8::7 dev lo nodad
		touch "$0/is-up"
		exec sleep infinity' "$1" >/dev/null 3>&- &
	export internet_pid=$!
	eventually 30 test -e "$1/is-up"
}

# enter_internet COMMAND...: becomes that program, so use it in a subshell or in the background.
enter_internet() {
	exec nsenter --target "$internet_pid" --user --net --mount --preserve-credentials \
		env --chdir="$PWD" "$@"
}

# on_internet COMMAND...: it may be run_vm or start_task. Only a launch needs this.
on_internet() {
	(
		export -f vmrun run_vm start_task
		export vm_timeout_s
		enter_internet bash -c '"$@"' - "$@"
	)
}

is_listening() {
	[[ $(enter_internet ss -Hltn "sport = $1") ]]
}

# serve_on_internet PORT COMMAND...: starts a server, and adds it to helper_pids.
serve_on_internet() {
	enter_internet "${@:2}" >/dev/null 3>&- &
	helper_pids+=($!)
	eventually 60 is_listening "$1"
}
