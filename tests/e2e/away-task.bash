# Tasks on the machine "far" that have no VM. It needs other-machine.bash.
# shellcheck disable=SC2016,SC2154 # the inner shell expands these; the helpers set variables

make_far() {
	make_machine far
	vmrun machines far >/dev/null
	mkdir -p "$(machine_state far)" "$(machine_dir far)/as-client"
	ln -s "$(machine_state far)" "$(machine_dir far)/as-client/vmrun"
}

# there COMMAND...: runs it on the folder in which the machine keeps our tasks.
there() {
	XDG_STATE_HOME=$(machine_dir far)/as-client "$@"
}

guest_dir() {
	echo "$(machine_dir far)/guest-$1"
}

# edit_record TASK FILTER
edit_record() {
	local record=$state_dir/tasks/$1/task.json

	printf '%s\n' "$(jq "$2" "$record")" >"$record"
}

# place_away TASK: both machines have it, and it has ended.
place_away() {
	stand-in start "$1"
	rm "$state_dir/tasks/$1/disk.qcow2"
	edit_record "$1" '.machine = "far" | .format = 3'
	there stand-in start "$1"
	there stand-in end "$1"
}

# begin_away TASK: the same, with a clone for as_agent to work in.
begin_away() {
	place_away "$1"
	rm -rf "$(guest_dir "$1")"
	there stand-in clone "$1" "$(guest_dir "$1")"
}

# as_agent TASK SCRIPT. In it, `save` saves HEAD as a guest would, with an entry in the journal.
as_agent() {
	there env -C "$(guest_dir "$1")" sh -ec 'save() {
		journal=$(git commit-tree -m "vmrun save" -p HEAD \
			$(git for-each-ref --format="-p %(objectname)" refs/journal) HEAD^{tree})
		git update-ref refs/journal $journal
		git push -qf saves HEAD:refs/heads/latest $journal:refs/heads/saved/journal "$@"
	}
	'"$2"
}

# deliver TASK FILE: commits that file, pushes it, and saves.
deliver() {
	as_agent "$1" "echo $2 >$2; git add .; git commit -qm $2; git push -qf origin work; save"
}

# work_refs TASK: its branches, journal and replaced tips, in the form that both machines share.
work_refs() {
	bare for-each-ref --format='%(objectname) %(refname)' "refs/heads/$1" \
		"refs/vmrun/$1/journal" "refs/vmrun/$1/replaced" | sed 's,/replaced/there-,/replaced/,'
}

# With no `fetch` to make it so.
assert_all_is_here() {
	assert_equal "$(work_refs "$1")" "$(there work_refs "$1")"
}

assert_nothing_left_there() {
	assert_silent find "$(machine_state far)" -regextype egrep \
		-regex '.*/clients/[^/]+/(tasks|projects/[^/]+/(objects|bases))/.+'
}

has_no_master() {
	[[ -z $(find "$state_dir/machines" -type s) ]]
}

# take_over saves|replaced|branches SCRIPT: the machine now says that this group of refs has changed,
# and runs the script in the agent's clone.
take_over() {
	local -A offsets=([saves]=0 [replaced]=32 [branches]=64)
	local at=${offsets[$1]} dir digest

	dir=$(machine_dir far)
	digest=$(jq -r .digest_there "$state_dir/tasks/t/task.json")
	printf 'cd %q\n%s\n' "$(guest_dir t)" "$2" >"$dir/script"
	mkdir -p "$dir/bin"
	printf '#!/bin/sh\nexec %q %q %q\n' "$build_dir/tests/tools/hostile-machine" \
		"${digest:0:at}x${digest:at+1}" "sh $dir/script" >"$dir/bin/vmrun"
	chmod +x "$dir/bin/vmrun"
	echo "PATH=$dir/bin:\$PATH" >"$dir/home/.bashrc"
}
