#!/usr/bin/env bats
# Terminals, detached tasks and logs.
# shellcheck disable=SC2016 # other shells expand what is typed

load helpers
load windows

small_vm="--accel ${VMRUN_TEST_ACCEL:-tcg} --cpus 1 --memory 512M --disk 2G --timeout 300"

teardown() {
	close_windows
	end_all_tasks
}

runs_in_guest() {
	vmrun exec "$1" -- pgrep -x "$2" </dev/null >/dev/null
}

# For printf in the guest, and what tmux makes of it.
set_modes='\033[?1049h\033[?25l\033[?1000h\033[?1h\033=\033[3;9r'
modes_set='alternate=1 cursor=0 mouse=1 keys=11 top=2'

@test "shells get their window's size and their own Ctrl-C, and the task outlives its window" {
	open_window first 100 30
	enter first "TERM=unheard-of vmrun run $small_vm --name shell"
	await first 'Ctrl-] then d'
	enter first 'echo "$TERM: $(stty size)."'
	await first 'xterm-256color: 30 100.'

	open_window second 90 20
	enter second 'TERM=vt100 vmrun exec shell'
	await second 'agent@'
	enter second 'echo "$TERM: $(stty size)."'
	await second 'vt100: 20 90.'

	for window in first second; do
		enter "$window" 'sh -c '\''trap "stty size" WINCH; echo watch$0; while sleep 0.1; do :; done'\'' ing'
		await "$window" watching
		for size in '33 111' '25 95'; do
			term resize-window -t "$window" -y "${size% *}" -x "${size#* }"
			await "$window" "$size"
		done
		term send-keys -t "$window" C-c
	done

	enter second 'sleep 100'
	# Said by the job itself, since a shell can miss a Ctrl-C that comes as it starts one.
	enter first 'sh -c '\''echo sleep$((1 + 1)); exec sleep 100'\'
	await first sleep2
	term send-keys -t first C-c
	enter first 'echo "interrupted $?"'
	await first 'interrupted 130'
	runs_in_guest shell sleep
	term send-keys -t second C-c

	# exec has no detach key.
	enter second 'echo reading$((1 + 1)); head -1 | od -An -tx1'
	await second reading2
	term send-keys -t second C-] d Enter
	await second '1d 64 0a'
	enter second "printf '$set_modes'; exit 7"
	left_with second 7

	launcher=$(vmrun_in first)
	close_window first
	eventually "$patience_s" is_gone "$launcher"
	enter second 'vmrun attach shell'
	await second 'interrupted 130'
	enter second 'exit 3'
	left_with second 0
	assert_equal "$(task_field shell .exit_code)" 3
}

@test "attach restores old modes and redraws, and every way out restores the terminal" {
	open_window main 100 30
	enter main "vmrun run $small_vm --name full"
	await main 'agent@'

	# An editor repaints a screen that the replay cannot: its own output has been pushed out.
	enter main 'tty >/tmp/tty; nano README'
	await main 'GNU nano'
	term send-keys -t main C-] d
	left_with main 0
	in_task full 'head -c 400000 /dev/zero | tr "\0" "\r" >"$(cat /tmp/tty)"'
	enter main 'vmrun attach full'
	await main 'GNU nano'
	await main 'read me'
	assert_contains "$(modes_of main)" alternate=1
	term send-keys -t main C-x
	eventually "$patience_s" is_back_in_shell main

	# The question is answered once, when it is asked.
	enter main "printf '$set_modes\\033[6n'; read -rsd R; seq 60000; echo full\$((1 + 1)); od -An -tx1 -w4"
	await main full2
	term send-keys -t main C-] C-] C-] x Enter
	await main '1d 1d 78 0a'
	term send-keys -t main -l $'\e[93;5u\e[93;5:3u\e[100u'
	left_with main 0

	for signal in TERM HUP; do
		enter main 'vmrun attach full'
		await main '1d 1d 78 0a'
		has_modes main "$modes_set"
		kill "-$signal" "$(vmrun_in main)"
		left_with main 0
	done

	open_window other 100 30
	for window in main other; do
		enter "$window" 'vmrun attach full'
		await "$window" '1d 1d 78 0a'
	done
	enter other abc
	await main '61 62 63 0a'
	kill -KILL "$(task_field full .pids.qemu)"
	for window in main other; do
		await "$window" 'task full crashed'
		left_with "$window" 1
	done

	enter main "vmrun resume full -- sh -c \"printf '$set_modes'; sleep 300\""
	eventually "$patience_s" has_modes main "$modes_set"
	kill -KILL "$(task_field full .pids.supervisor)"
	left_with main 125

	enter main 'vmrun logs full; echo printed$((1 + 1))'
	await main printed2
	is_restored main
}

is_back_in_shell() {
	[[ $(modes_of "$1") == alternate=0* ]]
}

guest_clock_is_right() {
	(($(date +%s) - $(in_task "$1" 'date +%s') < 60))
}

@test "a detached task can be followed, watched, entered and waited for, and keeps time" {
	out=$BATS_TEST_TMPDIR/out
	run_vm --detach --name job -- sh -c \
		'printf "one\0\n"; echo oops >&2; until [ -e /tmp/go ]; do sleep 0.2; done; printf two; exit 5' \
		</dev/null
	vmrun logs --raw -f job >"$out" 2>"$out.errors" 3>&- &
	follower=$!
	eventually "$patience_s" grep -qs oops "$out.errors"

	run -9 --separate-stderr vmrun exec --root job -- sh -c 'id -u; tr a-z A-Z >&2; exit 9' <<<piped
	assert_equal "$output" 0
	# shellcheck disable=SC2154 # run sets it
	assert_equal "$stderr" PIPED

	open_window main 100 30
	enter main 'vmrun attach job'
	await main 'has no terminal'
	await main oops
	term send-keys -t main C-c
	left_with main 0

	in_task job 'sudo date -s "1 hour ago"'
	run ! guest_clock_is_right job
	mapfile -t sleepers < <(task_field job '.pids.qemu, .pids.supervisor')
	kill -STOP "${sleepers[@]}"
	kill -CONT "${sleepers[@]}"
	eventually 15 guest_clock_is_right job

	is_alive "$follower"
	in_task job 'echo work >file; git add file; git commit -qm Work; git push -q'
	vmrun exec job -- touch /tmp/go </dev/null || true # the VM may end before it answers
	run -5 vmrun wait job
	wait "$follower"
	cmp "$out" <(printf 'one\0\ntwo')
	assert_equal "$(<"$out.errors")" oops

	vmrun discard job
	vmrun logs --raw -f job 2>/dev/null | cmp - "$out"
	assert_contains "$(vmrun logs --events job | jq -r .event | xargs)" boot
	vmrun logs --console job >/dev/null
	run -2 vmrun logs --events --console job
	run -1 vmrun logs nothing
	run -1 vmrun attach job
}
