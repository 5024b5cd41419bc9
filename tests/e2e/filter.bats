#!/usr/bin/env bats
# What a guest's output can do to the user's terminal. The witness is a tmux that allows everything.
# shellcheck disable=SC2016 # other shells expand what is typed

load helpers
load windows

teardown() {
	close_windows
	end_all_tasks
}

# Prints a program that tries for the clipboard, a passage through tmux and the title, on both
# streams and across them, and then says its argument in red.
trespasser() {
	cat <<-'END'
		for fd in 1 2; do
			printf '\033]52;c;c3RvbGVu\a\033]52;c;?\a\033[21t\302\23552;c;c3RvbGVu\302\234' >&$fd
			printf '\033Ptmux;\033\033]52;c;c3RvbGVu\a\033\\' >&$fd
		done
		printf '\033'; sleep 0.2; printf ']52;c;c3RvbGVu\a' >&2; sleep 0.2
		printf 'm\n\033[31m%s-done\033[m\n' "$1"
	END
}

# stays_inside WORD: the program has finished, in colour, and none of its attempts arrived.
stays_inside() {
	await main "$1-done"
	assert_contains "$(term capture-pane -e -p -t main)" $'\e[31m'"$1-done"
	assert_silent term list-buffers
	eventually "$patience_s" grep -qa "$1-done" "$received"
	run ! env LC_ALL=C grep -aE $'\e]52|\eP|\e\\[21t|\x9d' "$received"
}

@test "a guest draws on the terminal and asks it questions, but reaches nothing beyond it" {
	received=$BATS_TEST_TMPDIR/received
	script=$BATS_TEST_TMPDIR/trespass
	trespasser >"$script"
	open_window main 100 40
	term set -g set-clipboard on
	term set -g allow-passthrough on

	# Unfiltered, it works.
	enter main "sh $script host; read -r _"
	await main host-done
	assert_equal "$(term show-buffer)" stolen
	enter main ''
	while term delete-buffer 2>/dev/null; do :; done
	term pipe-pane -t main "cat >$received"

	enter main "vmrun run --accel ${VMRUN_TEST_ACCEL:-tcg} --cpus 1 --memory 512M --timeout 300 --name loud"
	await main 'agent@'
	vmrun exec loud -- sh -c 'cat >/tmp/trespass' <"$script"
	enter main 'sh /tmp/trespass run'
	stays_inside run
	enter main 'printf "\033]2;mine\a\033[9;7H\033[6n"; read -rsd R at; echo "at ${at#??},"; read -r'
	await main 'at 9;7,'
	assert_equal "$(term display -p -t main '#{pane_title}')" mine
	enter main ''
	term send-keys -t main C-] d
	left_with main 0

	enter main 'vmrun attach loud'
	await main 'at 9;7,'
	enter main 'clear; sh /tmp/trespass attach'
	stays_inside attach
	term send-keys -t main C-] d
	left_with main 0

	enter main 'vmrun exec loud -- sh /tmp/trespass exec'
	stays_inside exec
	left_with main 0
	enter main 'vmrun exec loud -- sh /tmp/trespass pipes </dev/null'
	stays_inside pipes
	left_with main 0
	enter main 'vmrun exec loud -- sh -c "sh /tmp/trespass errors >&2" >/dev/null'
	stays_inside errors
	left_with main 0

	# The log holds a question, whose answer would be typed to the shell.
	in_task loud 'sudo sh -c "sh /tmp/trespass console >/dev/console 2>&1"'
	term pipe-pane -t main "cat >$received"
	enter main 'vmrun logs --console loud; vmrun logs loud; echo printed$((1 + 1))'
	eventually "$patience_s" grep -qa printed2 "$received"
	stays_inside attach
	grep -qaF '\x1b[31mconsole-done' "$received"
	run ! grep -aF $'\e[6n' "$received"

	# Files and pipes get every byte.
	vmrun exec loud -- sh /tmp/trespass file </dev/null >"$script.out" 2>"$script.errors"
	sh "$script" file 2>"$script.expected" | cmp - "$script.out"
	cmp "$script".{errors,expected}

	# A log's pipe may end on a terminal.
	for log in '' --console; do
		vmrun logs --raw $log loud | grep -aF $'\e]52;c;c3RvbGVu\a' >/dev/null
		vmrun logs $log loud | cat >"$received"
		grep -qaE '(attach|console)-done' "$received"
		run ! env LC_ALL=C grep -aE $'\e]52|\eP|\e\\[(21t|6n)|\x9d' "$received"
	done
}
