#!/usr/bin/env bats
# What the first release stored, disks and images included, in today's hands. That release is built
# from the history, on the only Debian that it compiles on.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; others expand what is quoted

load ../e2e/helpers
load fresh

release=0f621d9

# as VERSION SCRIPT: in a project of the user's, with that build first on PATH.
as() {
	in_root "cd project; PATH=~/$1/build/bin:\$PATH; $2"
}

@test "its default image, layers and tasks boot, and their work is whole" {
	make_root bookworm
	clone_into_root
	in_root "git -C vmrun worktree add --quiet ../old $release
		old/bootstrap build
		vmrun/bootstrap build
		$(declare -f make_repo); make_repo project
		mkdir -p .config/vmrun; printf '%s\n' 'accel: tcg' 'timeout: 10m' >.config/vmrun/config.yaml
		echo 'run: echo layer >/etc/mark' >tools.yaml"
	as old 'vmrun image build ../tools.yaml
		vmrun run --name plain -- sh -c "echo pushed >a; git add a; git commit -qm a; git push -q
			echo loose >b; echo disk >/var/tmp/c"
		vmrun run --name layered --image tools -- sh -c "echo one >d"
		vmrun run --name crashed --detach -- sleep infinity
		vmrun exec crashed -- sh -c "echo unsaved >e; sync"'

	run -0 --separate-stderr as vmrun 'vmrun fork layered --name copy -- sh -ec "cat d /etc/mark; git config user.email"
		vmrun discard --purge copy >&2'
	assert_equal "$output" $'one\nlayer\nagent@copy.vmrun.invalid'

	run -0 --separate-stderr as vmrun 'vmrun resume plain -- cat a b /var/tmp/c
		vmrun resume layered -- cat d /etc/mark
		vmrun run --rm --image tools --allow @apt -- sh -ec "
			sudo apt-get -qq update; ls /var/lib/apt/lists | grep -om1 -e bookworm -e trixie"'
	assert_equal "$output" $'pushed\nloose\ndisk\none\nlayer\nbookworm'

	run -0 --separate-stderr as vmrun 'vmrun rescue crashed >&2
		for task in plain layered crashed; do vmrun fetch $task >&2; vmrun discard $task >&2; done
		git show vmrun/plain/work:a vmrun/plain/latest:b vmrun/layered/latest:d vmrun/crashed/latest:e'
	assert_equal "$output" $'pushed\nloose\none\nunsaved'
}
