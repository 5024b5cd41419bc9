#!/bin/sh
# A recipe's `files`. Standard input is a tar archive with the folders 0, 1 and so on, each a tree to
# lay over /. The arguments are their owners.
set -eu
umask 022

# Folders that the image has keep their owner and mode, and those that are symlinks stay so.
place() {
	if [ ! -d "$2/" ]; then
		[ ! -d "$1" ] || [ -L "$1" ] || [ ! -e "$2" ] || fail "$2 is a file in the image"
		rm -f "$2"
		mv "$1" "$2"
	elif [ -d "$1" ] && [ ! -L "$1" ]; then
		for child in "$1"/* "$1"/.[!.]* "$1"/..?*; do
			if [ -e "$child" ] || [ -L "$child" ]; then
				place "$child" "$2/${child##*/}"
			fi
		done
	elif [ -L "$1" ] && [ -L "$2" ]; then
		rm "$2"
		mv "$1" "$2"
	else
		fail "$2 is a folder in the image; to put a file in it, end the path with /"
	fi
}

fail() {
	printf '%s\n' "$1" >&2
	exit 1
}

stage=$(mktemp -d /.vmrun-files.XXXXXX)
tar -xmpf - -C "$stage"
item=0
for owner; do
	chown -hR "$owner" "$stage/$item"
	place "$stage/$item" ''
	item=$((item + 1))
done
rm -rf "$stage"
