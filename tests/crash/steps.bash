# What users and guests do. Each step enters in the ledger what its success promises, and can be
# repeated after a failure in the way that a user would.

guest() {
	git -C "$world/guests/$1" "${@:2}"
}

bare() {
	local clones=("$state"/projects/*/clone.git)

	git --git-dir="${clones[0]}" "$@"
}

# launch TASK [OPTION...]
launch() {
	purge "$1" && release "$1/" && stand-in start "$@" || return
	promise "$1/record" "task $1 "
	promise "$1/disk" "file tasks/$1/disk.qcow2"
	promise "$1/latest" "ref refs/heads/$1/latest "
	promise "$1/base" "file projects/.*/bases/$1/objects/pack/"
	promise "$1/large" "projects/.*/lfs/$(digest large):large"
	deny "$1/review" "tasks/$1/(reviewed.json|picks)"
}

clone() {
	rm -rf "$world/guests/$1"
	stand-in clone "$1" "$world/guests/$1"
}

# commit TASK TEXT: in the guest. It changes four files, of which one belongs in LFS.
commit() {
	echo "$1 $2" | tee "$world/guests/$1"/{one,two,three} >/dev/null
	echo "large $1" >"$world/guests/$1/work.bin"
	guest "$1" add . && guest "$1" commit -q --allow-empty -m "$2"
}

# branch TASK NAME: in the guest, replaces every topic branch by one new one, beside work.
branch() {
	guest "$1" for-each-ref --format='delete %(refname)' refs/heads/topic |
		guest "$1" update-ref --stdin &&
		guest "$1" branch "topic/$2" "$(guest "$1" commit-tree -p work -m "$2 $SRANDOM" 'work^{tree}')"
}

push() {
	release "$1/branch"
	guest "$1" push -q --force --prune origin work 'refs/heads/topic/*:refs/heads/topic/*' || return
	guest "$1" for-each-ref refs/heads --format="\
+ $1/branch ref refs/heads/$1/%(refname:lstrip=2) %(objectname)
+ $1/commit commit %(objectname)" >>"$world/ledger"
}

save() {
	local tip

	tip=$(guest "$1" rev-parse work) || return
	release "$1/latest"
	guest "$1" push -q saves +work:refs/heads/{latest,saved/journal} || return
	promise "$1/latest" "ref refs/heads/$1/latest $tip"
	promise "$1/commit" "commit $tip"
}

end() {
	stand-in end "$1" && promise "$1/record" "task $1 +(exited|discarded)"
}

discard() {
	release "$1/disk"
	vmrun discard "$1" || return
	promise "$1/record" "task $1 +discarded"
	deny "$1/disk" "file tasks/$1/disk.qcow2"
}

# Once the record has gone, there is no task to name.
purge() {
	release "$1/"
	[[ -e $state/tasks/$1/task.json ]] || return 0
	vmrun discard --force --purge "$1" && deny "$1/" "(file tasks|ref refs/[a-z]*)/$1/"
}

collect() {
	vmrun gc
}

# As git asks, when a git that was killed has left a lock on the whole repository.
unlock_checkout() {
	rm -f "$checkout"/.git/packed-refs.{lock,new}
}

fetch() {
	unlock_checkout
	release "fetched/$1/"
	vmrun fetch "$1" || return
	bare for-each-ref "refs/heads/$1" >>"$world/ledger" \
		--format="+ fetched/$1/ checkout refs/remotes/vmrun/%(refname:lstrip=2) %(objectname)"
}

# It is shown even on a full disk, and then says that it is not remembered.
review() {
	local said

	release "$1/review"
	said=$(vmrun review "$1/work" 2>&1 >/dev/null) && [[ $said != *'is not remembered'* ]] &&
		promise "$1/review" "tasks/$1/reviewed.json:.*$(guest "$1" rev-parse origin/work)"
}

# pick TASK BRANCH: under another name, if an earlier try got as far as the branch.
pick() {
	local branch=$2

	while git show-ref -q --verify "refs/heads/$branch"; do
		branch+=x
	done
	vmrun pick "$1/work" --all --accept-flagged -m "Pick $2" --branch "$branch" || return
	promise picked "checkout refs/heads/$branch $(git rev-parse "$branch")"
	promise picked ".*/.git/lfs/objects/.*/$(digest "large $1"):large $1"
}

# Chooses one item on a terminal. The next question is the acknowledgement.
choose() {
	local text asked=0 answers=(1 q)

	release "$1/review"
	coproc picker { socat - EXEC:"vmrun pick $1/work --branch by-hand",pty,setsid,ctty,stderr; }
	exec {screen}<&"${picker[0]}" {keys}>&"${picker[1]}"
	while read -r -d '[' -u "$screen" text; do
		[[ $text != *'Into which commit?' ]] || printf %s "${answers[asked++]}" >&"$keys"
	done
	exec {screen}<&- {keys}>&-
	wait
	((asked > 1)) && promise "$1/choice" "tasks/$1/picks/.*\"choice\": 1"
}

trust() {
	release trust
	vmrun trust --yes && promise trust "trust/.*$(digest "$(<.vmrun.yaml)")"
}

revoke() {
	release trust
	vmrun trust --revoke && deny trust trust/
}
