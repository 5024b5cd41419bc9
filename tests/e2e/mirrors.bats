#!/usr/bin/env bats
# A guest downloads from mirrors that want a login, and never holds one. The mirror is this test's own.
# shellcheck disable=SC2016,SC2154 # for the guest's shell; from mirror.bash

load helpers
load upstream
load mirror

@test "a mirror's login and a registry's token stay on the host, and only download" {
	serve_mirror
	near=http://127.0.0.1:$port
	put "$HOME/.config/pip/pip.conf" <<<$'[global]\n'"index-url = $url/private/simple"
	put "$HOME/.netrc" <<<"machine 127.0.0.1 login me password $password"
	put "$HOME/.config/docker/daemon.json" <<<"{\"registry-mirrors\": [\"$url\"]}"
	put "$HOME/.docker/config.json" <<<"{\"auths\": {\"127.0.0.1:$port\": {\"auth\": \"$basic\"}}}"
	put "$mirror/files/private/simple/a/index.html" <<<"<a href=\"$url/private/a.whl\">"
	put "$mirror/files/private/a.whl" < <(echo "$url/private/" && openssl rand 1000000)
	put "$mirror/files/private/moved.redirect" <<<"$url/private/a.whl"
	put "$mirror/files/private/stored.redirect" <<<'https://storage.test/a?signed'
	put "$mirror/files/v2/team/app/manifests/latest" <<<'the manifest'
	with_mirrors_name start_task t --allow @pypi
	get() { in_task t "curl -sS $*"; }

	assert_contains "$(in_task t 'cat /etc/xdg/pip/pip.conf')" "index-url = $near/private/simple"
	assert_equal "$(get "$near/private/simple/a/")" "<a href=\"$near/private/a.whl\">"
	assert_equal "$(get "-L $near/private/moved | sha256sum")" "$(sha256sum <"$mirror/files/private/a.whl")"
	run -0 get "-i $near/private/stored $near/private/echo | tee ~/answer"
	assert_contains "$output" 'Location: https://storage.test/a?signed'
	assert_contains "$output" "you sent Basic ${basic//?/*}"
	assert_lacks output second-token

	: >"$mirror/requests"
	run -0 in_task t "ask() { curl -so /dev/null -w '%{http_code} ' --path-as-is \"\$@\"; }
		ask -X PUT $near/private/a.whl; ask -X DELETE $near/private/a.whl; ask -X GET -d x $near/private/a.whl
		ask $near/token; ask $near/private/../token; ask $near/private/-/npm/v1/tokens; ask $near/v2/"
	assert_equal "$output" '403 403 403 403 400 403 403 '
	assert_silent cat "$mirror/requests"

	vmrun allow t @docker
	assert_contains "$(in_task t 'cat /etc/docker/daemon.json')" "[\"$near\"]"
	run -0 get "$near/v2/team/app/manifests/"{'latest?ns=other',echo} "$near/v2/token" "| tee -a ~/answer; sync"
	assert_contains "$output" $'the manifest\n'"you sent Bearer ${token//?/*}"
	assert_equal "$(<"$mirror/requests")" "GET /v2/team/app/manifests/latest?ns=other
GET /v2/
GET /token?client_id=vmrun&service=test&scope=repository%3Ateam%2Fapp%3Apull Basic $basic
GET /v2/team/app/manifests/latest?ns=other Bearer $token
GET /v2/team/app/manifests/echo Bearer $token"

	# npm keeps the real URL, and goes by a proxy that ends TLS at the broker.
	named=https://mirror.test:$port
	put "$HOME/.npmrc" <<<"@own:registry=$named/private/"$'\n'"${named#*:}/private/:_auth=$basic"
	vmrun allow t @npm
	assert_contains "$(in_task t 'cmp "$npm_config_globalconfig" /home/.npmrc && cat /home/.npmrc')" "@own:registry=$named/private/"
	assert_equal "$(get "-x 127.0.0.1:3129 $named/private/a.whl | sha256sum")" "$(sha256sum <"$mirror/files/private/a.whl")"
	assert_equal "$(get "-x 127.0.0.1:3129 -w '%{http_code}' $named/token")" 401
	# Any other server is the host's proxy's to judge, and gets no login.
	run ! get "-x 127.0.0.1:3129 $url/private/a.whl"
	assert_contains "$output" 403
	vmrun allow t "127.0.0.1:$port"
	assert_equal "$(get "-x 127.0.0.1:3129 -w '%{http_code}' $url/private/a.whl")" 401
	assert_contains "$(vmrun logs --events t)" @docker
	assert_holds_no_login t 'you sent'

	vmrun deny t @pypi
	assert_contains "$(get "$near/private/simple/a/")" 'below no mirror'
	assert_equal "$(get "$near/v2/team/app/manifests/latest")" 'the manifest'
	vmrun deny t "127.0.0.1:$port"
	assert_contains "$(get "$near/v2/team/app/manifests/latest")" 'is not allowed'
}
