# Windows for tests to type in: each is a real pseudo-terminal, with a shell on the host, in a tmux
# of the test's own. `load windows` comes after `load helpers`.

patience_s=90

# Prints every screen, which bats shows if the test failed.
close_windows() {
	if [[ -S $BATS_TEST_TMPDIR/tmux ]]; then
		for window in $(term list-sessions -F '#S'); do
			printf -- '--- %s\n%s\n' "$window" "$(screen_of "$window")"
		done
		term kill-server || true
	fi
}

term() {
	tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

# open_window NAME COLUMNS ROWS
# The server stays until close_windows: one that is on its way out drops a client that connects.
open_window() {
	term set -s exit-empty off ';' new-session -d -s "$1" -x "$2" -y "$3" env PS1='host> ' sh -i
	await "$1" 'host>'
	note_state "$1" before
}

close_window() {
	term kill-session -t "$1"
}

# enter WINDOW LINE
enter() {
	term send-keys -t "$1" -l "$2"
	term send-keys -t "$1" Enter
}

screen_of() {
	term capture-pane -p -J -t "$1"
}

shows() {
	[[ $(screen_of "$1") == *"$2"* ]]
}

# await WINDOW TEXT
await() {
	eventually "$patience_s" shows "$@"
}

modes_of() {
	term display -p -t "$1" 'alternate=#{alternate_on} cursor=#{cursor_flag}'\
' mouse=#{mouse_any_flag} keys=#{keypad_cursor_flag}#{keypad_flag} top=#{scroll_region_upper}'
}

has_modes() {
	[[ $(modes_of "$1") == "$2" ]]
}

# note_state WINDOW LABEL
note_state() {
	{
		stty -g -F "$(term display -p -t "$1" '#{pane_tty}')"
		modes_of "$1"
	} >"$BATS_TEST_TMPDIR/$1.$2"
}

is_restored() {
	note_state "$1" after
	cmp -s "$BATS_TEST_TMPDIR/$1".{before,after}
}

# left_with WINDOW STATUS: vmrun has ended, and the terminal is as it was. Clears the screen.
left_with() {
	eventually "$patience_s" is_back_on_host "$1"
	is_restored "$1" || diff "$BATS_TEST_TMPDIR/$1".{before,after}
	enter "$1" 'echo "status $?."'
	await "$1" "status $2."
	enter "$1" 'printf "\033[H\033[2J%s\n" wiped'
	eventually "$patience_s" is_wiped "$1"
}

is_wiped() {
	[[ $(screen_of "$1") == wiped* ]]
}

vmrun_in() {
	pgrep -x -P "$(term display -p -t "$1" '#{pane_pid}')" vmrun
}

is_back_on_host() {
	! vmrun_in "$1" >/dev/null
}

# For pick, in the window "w".

# press KEY... TEXT: until TEXT is in the last question on the screen.
press() {
	term send-keys -t w "${@:1:$#-1}"
	eventually "$patience_s" asks "${!#}"
}

asks() {
	local screen

	screen=$(screen_of w)
	[[ ${screen##*$'\n== '} == *"$1"* ]]
}

pick_in_window() {
	enter w "vmrun pick $1"
	eventually "$patience_s" asks "$2"
}
