#!/bin/sh
# Comes before runc on the Docker daemon's PATH. If the guest trusts certificates beyond Debian's,
# such as a company proxy's, it has each container and each RUN step of a build trust them too.
#
# The bundle is mounted in the container's /dev, which is in memory, and variables point at it. So no
# image keeps a trace of it, and update-ca-certificates still works.
set -eu

runc=/usr/sbin/runc
bundle_name=vmrun-ca.pem
bundle_inside=/dev/$bundle_name

# Those of the host's that Debian lacks, and those that a recipe or user-data has added.
added_certificates() {
	for file in /run/vmrun/network/extra-ca.pem /usr/local/share/ca-certificates/*.crt \
		/usr/local/share/ca-certificates/*/*.crt; do
		[ ! -s "$file" ] || { cat "$file" && echo; }
	done
}

# The variables replace a tool's own bundle, so the new one must hold all that the old one did.
own_certificates() {
	for file in etc/ssl/certs/ca-certificates.crt etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem; do
		# An absolute symlink would lead out of the container's root, $1.
		if [ -f "$1/$file" ] && [ "$(realpath "$1/$file")" = "$1/$file" ]; then
			cat "$1/$file" && echo
			return
		fi
	done
	cat /etc/ssl/certs/ca-certificates.crt
}

# edit FILE FILTER: in FILTER, `trust` gives a process each variable that it lacks.
edit() {
	edited=$(jq --arg inside "$bundle_inside" --arg outside "$dir/$bundle_name" '
		def trust: .env += (
			["SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT",
				"NODE_EXTRA_CA_CERTS"] - [.env[]? | split("=")[0]] | map(. + "=" + $inside));
		'"$2" "$1")
	printf '%s\n' "$edited" >"$1"
}

prepare_container() {
	added=$(added_certificates)
	[ -n "$added" ] || return 0
	# One that has the guest's /dev, or is given certificates by a mount, is left as it is.
	root=$(jq -r 'select(any(.mounts[]; .destination == "/dev" and .type == "tmpfs") and
		all(.mounts[]; .destination | test("^/etc/(ssl|pki)(/|$)") | not)) | .root.path' "$dir/config.json")
	[ -n "$root" ] || return 0
	own_certificates "$(cd "$dir" && realpath "$root")" >"$dir/$bundle_name"
	printf '%s\n' "$added" >>"$dir/$bundle_name"
	chmod 644 "$dir/$bundle_name"
	# shellcheck disable=SC2016 # jq's variables
	edit "$dir/config.json" '.process |= trust |
		.mounts += [{destination: $inside, source: $outside, type: "bind", options: ["bind", "ro"]}]'
}

dir='' process='' pid_file='' previous=''
for word; do
	case $previous in
	--bundle) dir=$word ;;
	--process) process=$word ;;
	--pid-file) pid_file=$word ;;
	esac
	previous=$word
done

if [ -n "$dir" ]; then
	prepare_container
elif [ -n "$process" ] && [ -e "${pid_file%/*}/$bundle_name" ]; then
	# `docker exec`, or a health check. Its pid file is in the container's folder.
	edit "$process" trust
fi
exec "$runc" "$@"
