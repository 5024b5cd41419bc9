# Small container images, made of Debian's programs, and a registry that serves them.
# shellcheck disable=SC2016,SC2154 # a container's shell expands these; the helpers set variables

# unpack_packages DIR [PACKAGE...]: into DIR/debs. Installing them would start servers on this machine.
unpack_packages() {
	local deb

	env --chdir="$1" apt-get -qq download busybox docker-registry "${@:2}"
	for deb in "$1"/*.deb; do
		dpkg-deb --extract "$deb" "$1/debs"
	done
}

# add_programs ROOT FOLDER FILE...: copies each to ROOT/FOLDER, and adds the libraries that it needs.
add_programs() {
	install -Dt "$1/$2" "${@:3}"
	install -Dt "$1/lib64" /lib64/ld-linux-x86-64.so.2
	LD_LIBRARY_PATH=$debs/usr/lib/x86_64-linux-gnu ldd "${@:3}" | awk '$2 == "=>" { print $3 }' |
		sort -u | xargs install -Dt "$1/usr/lib"
}

# make_images DIR: an OCI layout, DIR/oci, with two images. `tools` has BusyBox, curl and psql.
# `postgres` adds a server that makes its database at its first start, as Docker's own image does.
make_images() {
	local debs=$1/debs layout=$1/oci tools=$1/tools server=$1/server home package packages

	package=$(apt-cache depends postgresql | grep -om 1 'postgresql-[0-9]\+')
	mapfile -t packages < <(apt-cache depends "$package" | grep -oE 'lib(icu|pq)[0-9]+')
	unpack_packages "$1" "$package" "${package/-/-client-}" "${packages[@]}"
	home=$(cd "$debs" && echo usr/lib/postgresql/*)
	add_programs "$tools" bin "$(find "$debs" -path '*/bin/busybox')" /usr/bin/curl \
		"$debs/$home"/bin/{psql,pg_isready}
	"$tools/bin/busybox" --list | grep -vx busybox | xargs -I NAME ln -s busybox "$tools/bin/NAME"
	mkdir "$tools/etc"
	printf '%s\n' root:x:0:0::/:/bin/sh postgres:x:999:999::/:/bin/sh >"$tools/etc/passwd"
	install -d -m 1777 "$tools/tmp"

	add_programs "$server" usr/bin /usr/bin/setpriv
	add_programs "$server" "$home/bin" "$debs/$home"/bin/{postgres,initdb}
	add_programs "$server" "$home/lib" "$debs/$home"/lib/{plpgsql,dict_snowball}.so
	mkdir -p "$server/usr/share/zoneinfo"
	cp -r "$debs/usr/share/postgresql" "$server/usr/share"
	cat >"$server/usr/bin/serve" <<-'END'
		#!/bin/sh -e
		if [ "$(id -u)" = 0 ]; then
			chown 999 /data
			exec /usr/bin/setpriv --reuid 999 --regid 999 --clear-groups "$0"
		fi
		if [ ! -e /data/PG_VERSION ]; then
			initdb --no-sync --auth trust /data
			echo 'host all all all trust' >>/data/pg_hba.conf
		fi
		exec postgres -D /data -h '*' -k /tmp
	END
	chmod 755 "$server/usr/bin/serve"

	umoci init --layout "$layout"
	umoci new --image "$layout:tools"
	umoci insert --rootless --image "$layout:tools" "$tools" /
	umoci config --image "$layout:tools" --config.env "PATH=/bin:/usr/bin:/$home/bin" --config.env PGUSER=postgres
	umoci insert --rootless --image "$layout:tools" --tag postgres "$server" /
	umoci config --image "$layout:postgres" --config.cmd serve --config.volume /data
}

# add_layer FOLDER UMOCI-OPTION...: `umoci insert` would leave out the end of the tar archive.
add_layer() {
	tar -C "$1" --owner=0 --group=0 -cf "$1.tar" .
	umoci raw add-layer "${@:2}" "$1.tar"
}

# make_base_image DIR: an OCI layout, DIR/oci, with `base`: a few megabytes with no git and no sudo.
# Its user `dev` has the id 1001, a group, and a profile that adds to PATH.
make_base_image() {
	local debs=$1/debs root=$1/base name

	unpack_packages "$1"
	add_programs "$root" bin "$(find "$debs" -path '*/bin/busybox')" /bin/bash
	add_programs "$root" usr/bin /usr/bin/{env,find,sed}
	install -t "$root/usr/lib" /lib/x86_64-linux-gnu/lib{dl.so.2,pthread.so.0,rt.so.1}
	for name in $("$root/bin/busybox" --list); do
		[[ -e $root/bin/$name || -e $root/usr/bin/$name ]] || ln -s busybox "$root/bin/$name"
	done
	ln -sf bash "$root/bin/sh"
	mkdir -p "$root"/{etc,root,home/dev,usr/local/bin}
	install -d -m 1777 "$root/tmp"
	printf '%s\n' root:x:0:0::/root:/bin/sh dev:x:1001:1001::/home/dev:/bin/bash >"$root/etc/passwd"
	printf '%s\n' root:x:0: staff:x:50:dev dev:x:1001: >"$root/etc/group"
	echo 'PATH=/home/dev/tools:$PATH' >"$root/home/dev/.bash_profile"

	umoci init --layout "$1/oci"
	umoci new --image "$1/oci:base"
	add_layer "$root" --image "$1/oci:base"
	umoci config --image "$1/oci:base" --os linux --architecture amd64 --config.env PATH=/usr/local/bin:/usr/bin:/bin
}

# make_certificate DIR NAME...: DIR/cert and DIR/key.
make_certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=company \
		-addext "subjectAltName=$(printf 'DNS:%s\n' "${@:2}" | paste -sd ,)" \
		-keyout "$1/key" -out "$1/cert" 2>/dev/null
}

# upload_blob REPOSITORY FILE TYPE: prints its descriptor.
upload_blob() {
	local digest place

	digest=sha256:$(sha256sum <"$2" | cut -d ' ' -f 1)
	place=$(on_internet curl -fsS -X POST -w '%header{location}' "https://registry.test/v2/$1/blobs/uploads/")
	on_internet curl -fsS -X PUT -H Content-Type: --data-binary "@$2" "$place&digest=$digest"
	printf '{"mediaType": "%s", "digest": "%s", "size": %d}' "$3" "$digest" "$(stat -c %s "$2")"
}

# publish_feature DIR REPOSITORY TAG: a dev container feature, to the registry that is being served.
publish_feature() {
	local type=application/vnd.oci.image.manifest.v1+json config layer

	tar -C "$1" -cf "$1.tar" .
	printf '{}' >"$1.config"
	config=$(upload_blob "$2" "$1.config" application/vnd.devcontainers)
	layer=$(upload_blob "$2" "$1.tar" application/vnd.devcontainers.layer.v1+tar)
	on_internet curl -fsS -X PUT -H "Content-Type: $type" "https://registry.test/v2/$2/manifests/$3" \
		--data "{\"schemaVersion\": 2, \"mediaType\": \"$type\", \"config\": $config, \"layers\": [$layer]}"
}

# serve_registry DIR: serves its images as library/NAME, at registry.test on the test's internet. It
# needs a certificate for that name in DIR/cert, with DIR/key.
serve_registry() {
	local name

	cat >"$1/registry.yaml" <<-END
		version: 0.1
		log: {level: error}
		storage: {filesystem: {rootdirectory: $1/registry}}
		http: {addr: ":443", tls: {certificate: $1/cert, key: $1/key}}
	END
	serve_on_internet 443 "$1/debs/usr/bin/docker-registry" serve "$1/registry.yaml" 2>"$1/registry.log"
	for name in $(umoci ls --layout "$1/oci"); do
		SSL_CERT_FILE=$1/cert on_internet skopeo --insecure-policy copy --quiet "oci:$1/oci:$name" \
			"docker://registry.test/library/$name"
	done
}
