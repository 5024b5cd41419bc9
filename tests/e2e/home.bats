#!/usr/bin/env bats
# The user's own files in a guest's home folder. Unit tests have the rules for hiding and merging.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; the guest expands scripts

load helpers
load examples

@test "home files take effect, break no push, are no work, and are copied once" {
	own=$HOME/.config/vmrun/home
	run_example editors 1
	sign_with_ssh
	git config --global alias.hello '!echo hello'
	git config --global push.default nothing
	echo 'alias mine=true' >"$own/.bashrc"
	echo token >"$own/.claude/.credentials.json"
	install -D -m 700 /bin/true "$own/bin/tool"

	run -0 --separate-stderr run_vm --name t -- sh -ec 'git hello; ~/bin/tool; cat ~/.claude/CLAUDE.md
		ls -A ~/.claude; bash -ic "alias mine; echo \$HISTCONTROL" 2>/dev/null
		git commit -q --allow-empty -m Empty; git push -q; echo changed >~/.claude/CLAUDE.md' </dev/null
	assert_equal "${lines[*]}" "hello Write short commit messages. CLAUDE.md alias mine='true' ignoreboth"
	assert_contains "$stderr" 'left out as secret or hidden: .claude/.credentials.json'
	assert_equal "$(bare log -1 --format='%s %an' t/work)" 'Empty vmrun agent'
	assert_silent bare for-each-ref refs/heads/t/saved
	assert_equal "$(vmrun resume t -- cat ../.claude/CLAUDE.md </dev/null)" changed
}
