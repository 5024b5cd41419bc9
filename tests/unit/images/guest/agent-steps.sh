# shellcheck shell=sh
# What an agent does with git and files, for test_sequences.c. Sourced in the stage's folder.
# A step may not fit the state that it meets. Git then refuses, as it would an agent.

root=$PWD
export GIT_CEILING_DIRECTORIES="$root" GIT_EDITOR=true GIT_TEMPLATE_DIR=
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=maintenance.auto GIT_CONFIG_VALUE_0=false
mkdir -p ~/.hidden

working_trees() {
	find "$root/guest" "$HOME" "$TMP" -name .git -prune -printf '%h\n' 2>/dev/null | sort
}

# choose NUMBER ITEM...: sets $chosen.
choose() {
	shift $(($1 % ($# - 1) + 1))
	chosen=$1
}

# Gives one of a few files content that nothing else has.
do_edit() { echo "$id" >"file$((dice % 3))"; }
do_new_file() { echo "$id" >"new$id"; }
do_home_file() { mkdir -p ~/notes && echo "$id" >~/notes/$((dice % 3)); }
do_stage() { do_edit && git add -A && echo "$id later" >"file$((dice % 3))"; }
do_commit() { do_edit && git add -A && git commit -m "$id"; }
do_amend() { do_edit && git add -A && git commit --amend -m "$id"; }
do_reset() { do_commit && git reset --hard HEAD~; }
do_branch() { git checkout -B "$branch" && do_commit; }
do_switch() { git checkout "$branch"; }
do_delete_branch() { git checkout --detach HEAD~ && git branch -D "$branch"; }
do_detach() { git checkout --detach && do_commit && git checkout -; }
do_tag() { do_commit && git tag -am "$id" "v$id" && git reset --hard HEAD~; }
do_stash() { do_edit && git stash -u; }
do_pop() { git stash pop; }
do_rebase() { do_edit && git rebase --autostash "$branch"; }
do_merge() { do_edit && git merge --autostash "$branch"; }
do_expire() { git reflog expire --expire=now --all; }

# These leave some work in the new place, or there would be nothing to lose there.
work_there() { cd "$target" && do_commit; do_new_file; }
do_clone() { git clone . "$target" && work_there; }
do_shallow_clone() { git clone --depth=1 "file://$PWD" "$target" && work_there; }
do_copy() { cp -a . "$root/copy" && mv "$root/copy" "$target" && work_there; }
do_init() { git init "$target" && work_there; }
do_worktree() { git worktree add --detach "$target" && work_there; }
do_move() { mv "$PWD" "$target" && work_there; }
do_replace() { mv "$PWD" "$target" && git init "$here" && cd "$here" && do_commit; }
do_push() { git init --bare ~/"$id.git" && do_commit && git push ~/"$id.git" HEAD:refs/heads/x; }
do_fetch() { git remote add "r$id" "$other" && git fetch "r$id"; }
do_prune() { git worktree prune; }
do_remove() { [ "$PWD" = "$root/guest" ] || rm -rf "$PWD"; }

# step ID ACTION_NUMBER PLACE_NUMBER DICE
step() (
	id=$1 dice=$4
	trees=$(working_trees)
	[ "$trees" ] || { git init -q guest && trees=$root/guest; }
	# shellcheck disable=SC2086 # the paths have no spaces
	choose "$3" $trees && here=$chosen && choose "$dice" $trees && other=$chosen
	choose $((dice / 7)) "$HOME" "$TMP" "$HOME/.hidden" "$other" && target=$chosen/d$id
	choose $((dice / 31)) work a b && branch=$chosen
	choose "$2" edit new_file home_file stage commit commit amend reset branch branch switch \
		delete_branch detach tag stash pop rebase merge expire clone shallow_clone copy \
		init worktree worktree move move replace push fetch prune remove
	echo "step $id: $chosen in $here (new place $target, other $other, branch $branch)"
	cd "$here" && "do_$chosen" >/dev/null 2>&1
	true
)

# The id of every file's content that is still in a folder, an index, a ref or a reflog.
content_in_place() {
	find "$root/guest" "$HOME" "$TMP" -name '*.git' -prune -o -type f -print 2>/dev/null |
		git hash-object --no-filters --stdin-paths
	for repo in $(working_trees) "$HOME"/*.git; do
		git -C "$repo" ls-files --format='%(objectmode) %(objectname)' | sed -n 's/^100... //p'
		git -C "$repo" rev-list --objects --all --reflog | sed -n 's/ \(.*\/\)\?\(file\|new\)[0-9]*$//p'
	done 2>/dev/null
}

# check BARE_CLONE: fails unless the task's branches reach all that. Its journal does not count.
check() {
	content_in_place | sort -u >in-place
	git --git-dir="$1" rev-list --objects --no-object-names --branches refs/vmrun/t/base |
		sort >saved
	test -s in-place
	! comm -23 in-place saved | sed 's/^/not saved: /' | grep .
}
