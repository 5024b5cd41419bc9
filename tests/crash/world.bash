# A checkout and a store on a bad disk, and a ledger of what vmrun has acknowledged about them.
# The ledger and the guests' clones are off that disk.

export world checkout state

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# make_world DIR
#
#   REF_FORMAT  the checkout's, for a git that has more than one
make_world() {
	world=$1 checkout=$1/disk/checkout state=$1/disk/state/vmrun
	unset XDG_CONFIG_HOME XDG_DATA_HOME "${!GIT_@}"
	export HOME=$world/home XDG_STATE_HOME=$world/disk/state GIT_CONFIG_NOSYSTEM=1 LC_ALL=C
	mkdir -p "$HOME" "$checkout" "$world/guests"
	: >"$world/ledger"
	# With the settings under which the user's git syncs least.
	printf '%s\n' '[user]' 'name = User' 'email = user@example.com' '[core]' 'fsync = none' \
		'[gc]' 'auto = 0' '[maintenance]' 'auto = false' >"$HOME/.gitconfig"
	cd "$checkout" || return
	git init -q --template= -b main ${REF_FORMAT:+"--ref-format=$REF_FORMAT"}
	echo '*.bin filter=lfs' >.gitattributes
	echo 'cpus: 1' >.vmrun.yaml
	add_large_file
	git add .
	git commit -qm 'First commit'
}

digest() {
	sha256sum <<<"$1" | cut -c-64
}

add_large_file() {
	local id

	id=$(digest large)
	install -D -m 644 /dev/stdin ".git/lfs/objects/${id:0:2}/${id:2:2}/$id" <<<large
	printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 6\n' "$id" >base.bin
}

# on_bad_disk [OPTION...] -- FUNCTION [ARGUMENT...]: a power cut always follows.
#
#   IGNORED_SYNCS  a glob of the paths whose syncs are taken out
on_bad_disk() {
	local options=(-i "${IGNORED_SYNCS-}") status=0

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	timeout --foreground 300 bad-disk "${options[@]}" "$world/disk" \
		bash -uo pipefail -c "$(declare -f); \"\$@\"" "$@" || status=$?
	cd "$checkout" && return "$status"
}

# promise KEY PATTERN: from now on, a line of observe starts so.
promise() {
	echo "+ $1 $2" >>"$world/ledger"
}

# deny KEY PATTERN: from now on, none does.
deny() {
	echo "- $1 $2" >>"$world/ledger"
}

# release PREFIX...: ends what was said under the keys that start so.
release() {
	printf '? %s\n' "$@" >>"$world/ledger"
}

# Prints what is on the disk, and fails if any of it does not open or is damaged.
observe() (
	shopt -s nullglob
	vmrun ls --all | sed 's/^/task /' &&
		git fsck --no-dangling --no-progress >&2 &&
		git for-each-ref --format='checkout %(refname) %(objectname)' || exit
	cd "$state" 2>/dev/null || exit 0
	# A project is made in several steps, of which this file is the last.
	for last in projects/*/clone.git/objects/info/alternates; do
		export GIT_DIR=${last%/objects/*}
		git fsck --strict --no-dangling --no-progress >&2 &&
			git for-each-ref --format='ref %(refname) %(objectname)' &&
			git log --all --format='commit %H' || exit
	done
	printf 'file %s\n' tasks/*/* projects/* projects/*/bases/*/objects/pack/*.idx trash/*
	grep -H '' /dev/null tasks/*/{reviewed.js[o]n,picks/*/pick.json} trust/*.json \
		projects/*/base.git/objects/lfs/????????* "$checkout"/.git/lfs/objects/*/*/* || true
)

check_promises() {
	observe >"$world/facts" || fail 'the state is damaged' || return
	awk '
		FILENAME ~ /facts$/ { facts[$0]; next }
		$1 == "?" { for (n in keys) if (index(keys[n], $2) == 1) delete keys[n]; next }
		{ keys[FNR] = $2; wanted[FNR] = $1 == "+"; sub(/^. [^ ]+ /, ""); patterns[FNR] = $0 }
		END {
			for (n in keys) {
				found = 0
				pattern = "^" patterns[n]
				for (fact in facts)
					if (found = fact ~ pattern)
						break
				if (found != wanted[n]) {
					print (found ? "back again: " : "lost: ") patterns[n]
					broken = 1
				}
			}
			exit broken
		}' "$world/facts" "$world/ledger" >&2
}
