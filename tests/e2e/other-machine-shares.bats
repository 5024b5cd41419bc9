#!/usr/bin/env bats
# What a task on another machine gets of the checkout and the shares.

load helpers
load other-machine

@test "a task on another machine gets copies, without what is hidden" {
	local there

	make_machine box
	there=$(machine_dir box)/home
	mkdir -p "$there/.config/git" ../notes
	echo '*.txt' >"$there/.config/git/ignore"
	make_repo ../lib
	echo hidden-canary | tee .env ../lib/.env ../notes/id_rsa >../lib/data.sqlite
	echo shown | tee ../lib/.env.test ../notes/one.txt >new.txt
	start_task t --on box --dirty --share ../lib --hide '*.sqlite' --unhide .env.test
	echo later | tee README >../lib/README

	assert_equal "$(in_task t 'git status --short; cat ../lib/README ../lib/.env.test
		cat /shares/project/new.txt; git -C ../lib log --format=%s; ls -A ../lib')" \
		"$(printf '%s\n' '?? new.txt' 'read me' shown shown 'First commit' .env.test .git README)"

	git commit -qam Later
	vmrun send t
	vmrun share t ../notes
	vmrun share t ../lib
	assert_equal "$(in_task t 'git show origin/base:README; cat ../lib/README ../notes/*')" \
		$'later\nlater\nshown'
	assert_equal "$(task_field t '.shares | length')" 3
	grep -rqF shown "$(machine_state box)-copies"
	run -1 grep -rlF hidden-canary "$there"

	vmrun unshare t notes
	in_task t 'test ! -e /shares/notes; test ! -L ../notes; test -d ../lib'
	assert_equal "$(task_field t '.shares | length')" 2
	assert_silent find "$(machine_state box)-copies/copies" -name one.txt

	vmrun discard --force t
	assert_silent ls "$(machine_state box)-copies/copies"
	vmrun gc --on box
	assert_silent find "$(machine_state box)-copies/cache" -type f
}
