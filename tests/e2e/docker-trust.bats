#!/usr/bin/env bats
# What the docker image's wrapper of runc makes of a container's settings. The long test `docker` has
# it under the real daemon; here it runs in a mount namespace, and runc only prints its arguments.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; the inner shell expands these

load helpers

# runc HOST_CERTIFICATES ARGUMENT...
runc() {
	unshare --map-root-user --mount sh -ec '
		for dir in /run /usr/local/share /etc/ssl /usr/sbin; do mount -t tmpfs tmpfs $dir; done
		mkdir -p /run/vmrun/network /etc/ssl/certs
		printf %s "$1" >/run/vmrun/network/extra-ca.pem
		echo debian >/etc/ssl/certs/ca-certificates.crt
		printf "#!/bin/sh\necho runc \$*\n" >/usr/sbin/runc
		chmod +x /usr/sbin/runc
		shift
		exec sh "$0" "$@"' "$source_dir/images/recipes/docker/runc.sh" "$@"
}

# describe [MOUNT]: a container's settings, as Docker writes them.
describe() {
	jq -n --arg mount "${1-/data}" '{root: {path: "root"}, process: {env: ["PIP_CERT=/mine"]},
		mounts: [{destination: "/dev", type: "tmpfs"}, {destination: $mount, type: "bind"}]}'
}

@test "a container gains the guest's added certificates, and loses none of its own choices" {
	mkdir -p root/etc/ssl/certs
	describe >config.json
	assert_equal "$(runc '' create --bundle "$PWD" id)" "runc create --bundle $PWD id"
	describe | cmp - config.json

	describe /etc/ssl/certs >config.json
	runc company create --bundle "$PWD" id
	describe /etc/ssl/certs | cmp - config.json

	describe >config.json
	ln -s "$PWD/README" root/etc/ssl/certs/ca-certificates.crt
	runc company create --bundle "$PWD" id
	assert_equal "$(xargs <vmrun-ca.pem)" 'debian company'
	assert_equal "$(jq -r '.mounts[-1].source' config.json)" "$PWD/vmrun-ca.pem"
	assert_equal "$(jq -r '.process.env[] | select(test("^(PIP|SSL)_"))' config.json | xargs)" \
		'PIP_CERT=/mine SSL_CERT_FILE=/dev/vmrun-ca.pem'

	describe >config.json
	rm root/etc/ssl/certs/ca-certificates.crt
	echo own >root/etc/ssl/certs/ca-certificates.crt
	runc company create --bundle "$PWD" id
	assert_equal "$(xargs <vmrun-ca.pem)" 'own company'
}
