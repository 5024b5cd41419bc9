#!/usr/bin/env bats
# The round from a note in a pick to the agent, and from its answer to a second pick.
# shellcheck disable=SC2016 # other shells expand these

load helpers
load windows

teardown() {
	close_windows
	end_all_tasks
}

# It changes three files. When it is told anything, it prints that and rewrites a line of the first.
use_agent() {
	mkdir -p "$HOME/.config/vmrun/agents"
	cat >"$HOME/.config/vmrun/agents/fake.yaml" <<-'END'
		interactive: [sh]
		unattended: [sh, -c, 'sed -i s/5/five/ a b; echo junk >c', fake, "{prompt}"]
		continue: [sh, -c, 'echo "$1"; sed -i s/five/FIVE/ a', fake, "{prompt}"]
	END
}

changed_lines() {
	grep '^[-+][^-+]' | tr -d '\n'
}

@test "a note reaches the agent, and review and a second pick then have only its answer" {
	use_agent
	seq 9 | tee a >b
	git add a b
	git commit -qm 'Add two files'
	git config --global core.editor "sed -i '1s/^\$/Use capitals/'"
	run_vm --name t --agent fake --prompt 'Spell it out' </dev/null
	vmrun review t >"$HOME/review"
	assert_equal "$(head -2 "$HOME/review")" $'Your prompt:\n    | Spell it out'

	open_window w 100 40
	pick_in_window 't --branch first' 'Item 1 of 3'
	press t 'Your note: Use capitals'
	press q 'Your notes are kept'
	left_with w 1
	pick_in_window 't --branch first --signoff' 'Your note: Use capitals'
	press 1 'Item 2 of 3'
	press 1 'Item 3 of 3'
	press d '1 note for the agent'

	# The commit is made, and a note that cannot be sent is kept.
	mv "$HOME/.config/vmrun/agents" "$HOME/away"
	press c 'Tell t this?'
	press y 'vmrun pick t --tell'
	left_with w 1
	assert_contains "$(git log -1 --format=%B first)" $'\n\nSigned-off-by: Test User'
	mv "$HOME/away" "$HOME/.config/vmrun/agents"
	pick_in_window 't --tell' 'Tell t this?'
	press y 'vmrun review t --since-last'
	left_with w 0
	vmrun wait t
	heard=$(vmrun logs t | tr -d '\r')
	assert_contains "$heard" $'a, line 5 (taken):\n> -5\n> +five\nUse capitals'
	assert_contains "$heard" $'which I do not want:\n- c, line 1'
	run -1 vmrun pick t --tell
	assert_contains "$output" 'no note'

	vmrun review t --since-last >"$HOME/review"
	assert_equal "$(changed_lines <"$HOME/review")" -five+FIVE
	git worktree add -q "$HOME/elsewhere" first
	first=$(git rev-parse first)
	assert_equal "$(vmrun pick t --list --onto first --json | jq -r '.hunks[].patch' | changed_lines)" \
		-five+FIVE+junk
	run -1 vmrun pick t --onto first --branch first --all -m More

	# With nothing taken, the notes can still go. This one is discarded.
	pick_in_window 't --onto first --branch second' '+FIVE'
	press t 'Your note'
	press n 'dropped: 1 item'
	press c 'a, line 5 (not taken yet)'
	term send-keys -t w X
	left_with w 0
	pick_in_window 't --onto first --branch second' 'Overview'
	press r '+FIVE'
	press 1 'Overview'
	press c 'Made 1 commit'
	left_with w 0
	assert_equal "$(git diff first second | changed_lines)" -five+FIVE
	assert_equal "$(git rev-parse first second~)" "$first"$'\n'"$first"
}
