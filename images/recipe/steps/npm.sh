#!/bin/sh
# A recipe's `npm`, which are the arguments. Their programs go to /usr/local/bin and are tied to the
# Node of node.sh, while `node` stays whatever the image has on PATH.
set -eu
umask 022

bin=/opt/vmrun/bin
scratch=$(mktemp -d /var/tmp/vmrun-npm.XXXXXX)
touch "$scratch/start"

PATH=$bin:$PATH npm install --global --prefix=/usr/local --cache="$scratch/cache" \
	--no-audit --no-fund --no-update-notifier --no-progress -- "$@"

# With -S, env passes on whatever options follow the program's name.
shebang='^#! *[^ ]*/\(env  *\(-S  *\)\?\)\?node\([[:space:]]\|$\)'
find -L /usr/local/bin -maxdepth 1 -type f -cnewer "$scratch/start" | while read -r program; do
	if head -c 256 "$program" | head -n 1 | grep -aq "$shebang"; then
		sed -i --follow-symlinks "1s,$shebang,#!/usr/bin/env -S $bin/node ," "$program"
	fi
done
rm -rf "$scratch"
