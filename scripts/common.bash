# What the parts of ./bootstrap share.

step() {
	printf '\n==> %s\n' "$*" >&2
}

# die LINE...: what failed, then what to do about it.
die() {
	printf 'bootstrap: %s\n' "$1" >&2
	(($# == 1)) || printf '  %s\n' "${@:2}" >&2
	exit 1
}
