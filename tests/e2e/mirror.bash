# A package mirror on loopback, for `serve` in upstream.bash. It serves the folder `files`, and adds
# "METHOD PATH AUTHORIZATION" to `requests`. What is below /private wants the header in `login`.
# What is below /v2 wants the token in `token`, which /token trades for that header.

# reply STATUS [HEADER...] <BODY
reply() {
	local body

	body=$(mktemp -p .)
	cat >"$body"
	printf '%s\r\n' "HTTP/1.1 $1 -" "${@:2}" "Content-Length: $(stat -c %s "$body")" \
		'Set-Cookie: session=second-token' 'Connection: close' ''
	[[ $method == HEAD ]] || cat "$body"
}

answer() {
	local method path line given host file realm=token

	read -r method path _ || return
	while IFS=$'\r' read -r line && [[ $line ]]; do
		[[ ${line,,} != authorization:* ]] || given=${line#*: }
		[[ ${line,,} != host:* ]] || host=${line#*: }
	done
	echo "$method $path${given:+ $given}" >>requests
	file=files${path%%\?*}
	# As a cache does that passes on the challenge of another registry.
	[[ $path != *\?ns=* ]] || realm=${path#*=}
	if [[ ($path == /private/* || $path == /token*) && $given != "$(<login)" ]]; then
		reply 401 </dev/null
	elif [[ $path == /token* ]]; then
		reply 200 <<<"{\"token\": \"$(<token)\"}"
	elif [[ $path == /v2/* && $given != "Bearer $(<token)" ]]; then
		reply 401 "WWW-Authenticate: Bearer realm=\"https://$host/$realm\",service=\"test\",scope=\"repository:app:pull,push\"" </dev/null
	elif [[ $path == */echo ]]; then
		reply 200 "ETag: $given" <<<"you sent $given"
	elif [[ -f $file.redirect ]]; then
		reply 302 "Location: $(<"$file.redirect")" </dev/null
	elif [[ -f $file/index.html ]]; then
		reply 200 'Content-Type: text/html' <"$file/index.html"
	elif [[ $path == /v2/*/manifests/* && -f $file ]]; then
		reply 200 'Content-Type: application/vnd.oci.image.manifest.v1+json' <"$file"
	elif [[ -f $file.json ]]; then
		reply 200 'Content-Type: application/json' <"$file.json"
	elif [[ -f $file ]]; then
		reply 200 'Content-Type: application/octet-stream' <"$file"
	else
		reply 404 </dev/null
	fi
}

# serve_mirror: sets mirror, its folder, and url. The login is the user `me`, with $password.
serve_mirror() {
	unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY "${!PIP_@}" "${!npm_config_@}" "${!NPM_CONFIG_@}" \
		"${!CARGO_@}" GOPROXY GOENV DOCKER_CONFIG NETRC
	serve mirror
	mirror=$BATS_TEST_TMPDIR/mirror
	# shellcheck disable=SC2154 # from serve
	url=https://127.0.0.1:$port
	password=pw-$(openssl rand -hex 16)
	basic=$(printf %s "me:$password" | base64 -w0)
	token=tk-$(openssl rand -hex 16)
	printf '%s\n' "$(declare -f reply)" "$(<"$mirror/answer")" >"$mirror/answer"
	echo "Basic $basic" >"$mirror/login"
	echo "$token" >"$mirror/token"
	export SSL_CERT_FILE=$mirror/cert
}

# with_mirrors_name COMMAND...: to that command, and the tasks that it starts, the mirror is mirror.test.
with_mirrors_name() {
	export -f start_task run_vm vmrun
	export vm_timeout_s
	echo '127.0.0.1 localhost mirror.test' >"$mirror/hosts"
	# shellcheck disable=SC2016 # for the inner shell
	unshare --map-root-user --mount bash -c 'mount --bind "$0" /etc/hosts && "$@"' "$mirror/hosts" "$@"
}

# put FILE <CONTENT
put() {
	mkdir -p "${1%/*}"
	cat >"$1"
}

# assert_holds_no_login TASK CONTROL: searches the guest's memory and all that vmrun stores, its disk
# included. Finding CONTROL shows that each search can find something. tar skips the holes.
assert_holds_no_login() {
	local memory place

	memory=$(find "/proc/$(task_field "$1" .pids.qemu)/fd" -lname '/memfd:memory-backend*')
	# shellcheck disable=SC2154 # from helpers.bash
	for place in "$memory" "$state_dir"; do
		assert_equal "$(tar --create --sparse --dereference --file - "$place" 2>/dev/null | tr -s '\0' |
			grep -aozF -e "$2" -e "$password" -e "$basic" -e "$token" | sort -zu | xargs -0)" "$2"
	done
}
