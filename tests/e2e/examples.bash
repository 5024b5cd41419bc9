# Takes the examples out of the README and the docs, and runs them. It comes after `load helpers`.
# shellcheck disable=SC2154 # the helpers set variables

# blocks PAGE LANGUAGES N: the Nth of its code blocks in those languages, or with N=0 their number.
blocks() {
	local page=$source_dir/docs/$1.md

	[[ $1 != README ]] || page=$source_dir/README.md
	awk -v fence="^\`\`\`($2)\$" -v wanted="$3" '
		inside && /^```/ { inside = 0 }
		inside && seen == wanted
		$0 ~ fence { inside = 1; seen++ }
		END { if (wanted == 0) print seen + 0; exit seen < wanted }' "$page"
}

# example PAGE N: its Nth shell example or transcript.
example() {
	blocks "$1" 'sh|console' "$2"
}

# yaml_example PAGE N
yaml_example() {
	blocks "$1" yaml "$2"
}

# The examples name no accelerator and no time-out, so the user's settings do.
use_example_settings() {
	config=$HOME/.config/vmrun/config.yaml
	mkdir -p "${config%/*}"
	printf 'accel: %s\ntimeout: %s\n' "${VMRUN_TEST_ACCEL:-tcg}" "$vm_timeout_s" >>"$config"
}

# run_example PAGE N [SED-SCRIPT]: every command must succeed. The script fills in placeholders.
run_example() {
	local script

	script=$(example "$1" "$2")
	timeout "$vm_timeout_s" bash -e -c "$(sed "${3-}" <<<"$script")" </dev/null
}

# Leaves out what differs from run to run: ids, ages, sizes and so the columns, HOME, and waits.
normalise() {
	sed -E -e "s|$HOME|/home/you|g" -e 's/\b[0-9a-f]{12}\b/ID/g' -e 's/ [0-9.]+[smKM] / N /g' \
		-e 's/ +/ /g' -e '/^vmrun: warning: no KVM/d' -e '/^vmrun: waiting for/d'
}

# replay_example PAGE N: types a transcript's commands into this shell, which must print the same.
replay_example() {
	local transcript line

	transcript=$(example "$1" "$2")
	while IFS= read -r line; do
		[[ $line == '$ '* ]] || continue
		printf '%s\n' "$line"
		eval "${line:2}" </dev/null || true
	done <<<"$transcript" >"$BATS_TEST_TMPDIR/transcript" 2>&1
	diff -u <(normalise <<<"$transcript") <(normalise <"$BATS_TEST_TMPDIR/transcript")
}

# type_example WINDOW PAGE N [SED-SCRIPT]: starts it in a terminal. "Status N." shows once it has ended.
type_example() {
	example "$2" "$3" | sed "${4-}" >"$BATS_TEST_TMPDIR/$1.sh"
	enter "$1" "bash -e '$BATS_TEST_TMPDIR/$1.sh'; echo \"Status \$?.\""
}

# answer_with WINDOW TEXT KEY: presses the key, once that text shows.
answer_with() {
	await "$1" "$2"
	term send-keys -t "$1" "$3"
}

# Has pick's editor write this message, and review use no pager.
use_example_editor() {
	echo "$1" >"$HOME/message"
	git config --global core.editor "cp '$HOME/message'"
	git config --global core.pager cat
}
