#!/bin/sh
# Puts Debian testing's Node and npm's own npm in /opt/vmrun. Node is unpacked with every library that
# it needs, libc too, so the image's packages, and any Node of its own, stay as they are.
set -eu
umask 022

prefix=/opt/vmrun
suite=forky
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
npm_version=10.9.11
npm_sha512=3da90f8750d59cdb9ac567a167d74341cbc1026a49abb9271e20d62864b14f9f
npm_sha512=${npm_sha512}15d757035426732e1d8dfa98cc51a4f668a6e3cdfa5b82d73c31731e80dec88c

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# An apt that knows only the suite, and believes that nothing is installed.
apt_get() {
	apt-get -q -y -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
		-o Dir::State::Lists="$scratch/lists" -o Dir::State::status="$scratch/status" \
		-o APT::Default-Release= -o Dir::State::extended_states="$scratch/states" -o Dir::Cache="$scratch" \
		-o Dir::Cache::pkgcache=pkgcache.bin -o Dir::Cache::srcpkgcache=srcpkgcache.bin \
		-o Acquire::Languages=none -o Acquire::GzipIndexes=false -o Acquire::Retries=3 "$@"
}

# The image's own mirrors, asked for the suite. Whatever Debian has not signed is left out by apt.
list_sources() {
	# shellcheck disable=SC2016 # apt's fields
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Component: main' |
		while read -r uri release; do
			case $release in
			*-security) echo "deb [signed-by=$keyring] $uri $suite-security main" ;;
			*-*) ;;
			*) echo "deb [signed-by=$keyring] $uri $suite main" ;;
			esac
		done | sort -u
}

download_node() {
	mkdir -p "$scratch/lists/partial" "$scratch/archives/partial"
	: >"$scratch/status"
	list_sources >"$scratch/sources.list"
	# A source that is not Debian's fails here, and does no harm.
	apt_get update || true
	apt_get install --download-only --no-install-recommends nodejs libnode-dev patchelf ||
		fail "Node comes from Debian testing ($suite), which apt's mirrors did not supply."
	for package in "$scratch"/archives/*.deb; do
		dpkg-deb --extract "$package" "$scratch/root"
	done
}

install_node() {
	usr=$scratch/root/usr
	loader=$prefix/lib/ld-linux-x86-64.so.2

	mkdir -p $prefix/bin $prefix/lib $prefix/include
	mv "$usr"/lib/x86_64-linux-gnu/*.so* $prefix/lib/
	mv "$usr/bin/node" $prefix/bin/
	mv "$usr/share/nodejs" "$usr/share/doc" $prefix/
	# With these, node-gyp builds add-ons with no download.
	mv "$usr/include/node" $prefix/include/
	mv "$usr/include/uv" "$usr/include/uv.h" "$usr/include/openssl" $prefix/include/node/
	mv "$usr"/include/x86_64-linux-gnu/openssl/* $prefix/include/node/openssl/
	# Unlike a RUNPATH, an RPATH also holds for the libraries' own libraries, and for add-ons.
	$loader --library-path $prefix/lib "$usr/bin/patchelf" --set-interpreter $loader \
		--force-rpath --set-rpath $prefix/lib $prefix/bin/node
	# Debian's build reads some built-in modules from a fixed path. Ours is just as long.
	LC_ALL=C sed -i "s,/usr/share/nodejs,$prefix/nodejs,g" $prefix/lib/libnode.so.*
}

# Debian's npm is older, and comes as hundreds of packages.
install_npm() {
	registry=$(sed -n 's/^registry=//p' "${npm_config_globalconfig:?}")
	registry=${registry:-https://registry.npmjs.org}
	home=$prefix/lib/node_modules/npm

	/usr/lib/apt/apt-helper -q download-file "${registry%/}/npm/-/npm-$npm_version.tgz" \
		"$scratch/archives/partial/npm.tgz" "SHA512:$npm_sha512"
	mkdir -p $home
	tar -xzf "$scratch/archives/partial/npm.tgz" -C $home --strip-components=1 --no-same-owner
	printf '%s\n' prefix=/usr/local nodedir=$prefix >$home/npmrc
	ln -s $home/bin/npm-cli.js $prefix/bin/npm
	ln -s $home/bin/npx-cli.js $prefix/bin/npx
}

# A recipe below this one may have brought it.
[ ! -x $prefix/bin/npm ] || exit 0
if ! command -v apt-get >/dev/null || [ ! -r $keyring ]; then
	fail "'npm' takes its Node from Debian, so it needs an image with apt and Debian's keyring." \
		"Install Node and the packages with the image's own tools, under 'run'."
fi

scratch=$(mktemp -d /var/tmp/vmrun-node.XXXXXX)
chmod 755 "$scratch"
download_node
install_node
install_npm
rm -rf "$scratch"
$prefix/bin/node --version
