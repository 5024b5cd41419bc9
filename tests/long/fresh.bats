#!/usr/bin/env bats
# What a newcomer does, on a Debian 12 that has nothing but git and sudo. It tries the committed tree.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers
load ../e2e/examples

ROOT_TIMEOUT_S=2400

make_root() {
	((EUID == 0)) || skip 'only root can make a root in which others have sudo and subordinate ids'
	root=$BATS_TEST_TMPDIR/root
	home=$root/home/newcomer
	"$BATS_TEST_DIRNAME/fresh-root" make "$root"
	in_root 'git config --global user.name Newcomer; git config --global user.email new@example.com'
}

in_root() {
	timeout "$ROOT_TIMEOUT_S" "$BATS_TEST_DIRNAME/fresh-root" enter "$root" "$1"
}

# root_example PAGE N [SED-SCRIPT]: in the clone.
root_example() {
	in_root "cd vmrun; $(example "$1" "$2" | sed "${3-}")"
}

# The whole page, with the picking done by script, and the README's transcript after it.
try_first_task() {
	local page

	page=$(for n in 1 2 3 4 5 7; do example first-task "$n"; done && example README 2)
	# shellcheck disable=SC2016 # for sed
	run -0 in_root "$(sed -n -e '/^vmrun doctor$/p' -e '/intruder$/s/$/ || true/' \
		-e '/^\$ git log/i echo "commits: [{message: Add a greeting, files: [greeting]}]" |' \
		-e '/^\$ git log/i vmrun pick draft --branch greeting --plan -' \
		-e '/--name hello/i git branch -qD greeting' -e 's/^\$ //p' <<<"$page")"
	assert_contains "$output" 'a VM boots, reads a share and pushes'
	assert_contains "$output" 'Read-only file system'
	assert_contains "$output" 'Makefile  install or build'
	assert_equal "$(in_root 'git -C scratch show greeting:greeting')" hi
}

@test "a clone passes the demo, and an installation needs neither source nor build" {
	make_root
	git clone --quiet --bare --no-local "$source_dir" "$home/vmrun.git"
	chroot "$root" chown -R newcomer: /home/newcomer
	in_root 'git clone --quiet file:///home/newcomer/vmrun.git'
	run -0 root_example README 1 '/bootstrap test/d'
	assert_contains "$output" '==> Done.'

	root_example install 2
	root_example install 1
	cp "$home"/vmrun/build/vmrun_*.deb "$BATS_FILE_TMPDIR"
	in_root 'sudo apt-get remove --yes vmrun; rm -rf vmrun vmrun.git'
	assert_equal "$(in_root 'command -v vmrun')" /home/newcomer/.local/bin/vmrun
	try_first_task
}

@test "that package alone, in another root, runs tasks" {
	make_root
	cp "$BATS_FILE_TMPDIR"/vmrun_*.deb "$root/tmp"
	in_root 'sudo apt-get update; sudo apt-get install --yes --no-install-recommends /tmp/vmrun_*.deb'
	try_first_task
	in_root 'cd scratch; vmrun run --name t -- touch file; vmrun rescue --tar ../home.tar t'
	assert_contains "$(tar --list --file "$home/home.tar")" repo/file
}
