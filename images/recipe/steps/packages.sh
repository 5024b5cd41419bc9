#!/bin/sh
# A recipe's `packages`, which are the arguments.
set -eu
umask 022

if ! command -v apt-get >/dev/null; then
	echo "'packages' needs apt, which this image lacks." >&2
	echo "Call the image's own package manager under 'run', with its mirror under 'allow'." >&2
	exit 1
fi

# Lists and downloads go to a folder of their own, so that none stays in the image.
scratch=$(mktemp -d /var/tmp/vmrun-apt.XXXXXX)
chmod 755 "$scratch"
mkdir -p "$scratch/lists/partial" "$scratch/archives/partial"

# A step that fails is thrown away whole, so dpkg need not sync. Pattern-Only keeps a name such as
# g++-99 from being tried as a regular expression.
apt_get() {
	DEBIAN_FRONTEND=noninteractive apt-get -q -y \
		-o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch" \
		-o Dir::Cache::pkgcache=pkgcache.bin -o Dir::Cache::srcpkgcache=srcpkgcache.bin \
		-o Acquire::Languages=none -o Acquire::GzipIndexes=false -o Acquire::Retries=3 \
		-o APT::Update::Error-Mode=any -o APT::Cmd::Pattern-Only=true \
		-o Dpkg::Use-Pty=false -o Dpkg::Options::=--force-unsafe-io \
		-o Dpkg::Options::=--force-confold "$@"
}

# Packages ask this program whether they may start their services. An image's own is left alone.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
	printf '#!/bin/sh\nexit 101\n' >$policy
	chmod 755 $policy
	trap 'rm $policy' EXIT
fi

apt_get update
apt_get install --no-install-recommends -- "$@"
rm -rf "$scratch" /var/cache/debconf/*-old /var/lib/dpkg/*-old
