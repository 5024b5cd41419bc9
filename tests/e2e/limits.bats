#!/usr/bin/env bats
# A guest that goes past its limits is refused by name, cheaply, and harms no other task.
# shellcheck disable=SC2016 # for the guest's shell

load helpers

# Far less than any of these pushes would take to unpack. Each git that the supervisor starts from
# now on inherits it. A sanitizer's shadow memory fits under no cap.
cap_memory() {
	local pid

	if grep -qa __asan_init "$build_dir/bin/vmrun"; then return; fi
	for pid in "$(task_field "$1" .pids.supervisor)" "$(worker_pid "$1" vmrun-vsock)"; do
		prlimit --pid "$pid" --data=$((128 << 20))
	done
}

# hog SCRIPT: in the task of that name, where `misbehave` is limits/guest.pl.
hog() {
	vm_timeout_s=120 in_task hog 'misbehave() { perl /shares/limits/guest.pl "$@"; }; '"$1"
}

# logged TASK TEXT
logged() {
	[[ $(vmrun logs --events "$1") == *"$2"* ]]
}

assert_refused_by() {
	assert_contains "$output" "(limit $1); raise it with --limit ${1%=*}="
	logged hog "(limit $1); raise it"
}

@test "each excess is refused by name under a cap on memory, while another task pushes" {
	cp -r "$BATS_TEST_DIRNAME/limits" ..
	perl ../limits/bomb.pl >../limits/bomb
	head -c 3M /dev/urandom >../limits/big
	start_task hog --share ../limits --limit push-size=1M --limit request-rate=20 \
		--limit streams=128 --limit open-files=200
	cap_memory hog

	run -1 hog 'cp /shares/limits/big . && git config core.compression 0
		git add big && git commit -qm big && git push -q'
	assert_refused_by push-size=1M
	assert_lacks output 'early EOF'

	run -0 hog 'git reset -q --hard HEAD~ && git reflog expire --expire=now --all
		misbehave push </shares/limits/bomb'
	assert_refused_by inflated-size=16G

	run -1 hog 'tree=$(git rev-parse HEAD:)
		for level in 1 2 3 4 5; do
			tree=$(seq -f "040000 tree $tree	%g" 100 | git mktree)
		done
		git push -q origin "$(git commit-tree -m "ten billion paths" "$tree"):refs/heads/wide"'
	assert_refused_by tree-paths=10000000

	run -0 hog 'misbehave files; misbehave streams'
	assert_equal "${lines[*]}" 'Too many open files in system Connection reset by peer'
	eventually 10 logged hog '(limit open-files=200); raise it'
	eventually 10 logged hog '(limit streams=128); raise it'

	run -0 hog 'misbehave rate 5'
	assert_contains "$output" '429 Too Many Requests'
	assert_refused_by request-rate=20
	run -0 hog 'misbehave rate 2'
	assert_contains "$output" 'ERR vmrun: the guest opens too many connections a second'

	hog 'echo kept >unsaved; setsid perl /shares/limits/guest.pl flood >/dev/null 2>&1 &'
	run_vm --name calm -- sh -ec 'echo calm >calm && git add calm && git commit -qm calm
		git push -q' </dev/null
	assert_equal "$(bare show calm/work:calm)" calm

	hog 'grep -qas "pl.floo[d]" /proc/[0-9]*/cmdline'
	vmrun stop hog
	assert_equal "$(bare show hog/latest:unsaved)" kept
	assert_silent bare for-each-ref refs/heads/hog/bomb refs/heads/hog/wide
	(($(vmrun logs --events hog | wc -l) < 40))
}

@test "a limit that refuses the last save leaves the disk, and rescue can raise it" {
	printf 'limits:\n  file-size: 4K\n  log-size: 128K\n' >.vmrun.yaml
	run -125 run_vm -- true
	assert_contains "$output" "is not trusted, so it may not set 'limits'"
	mkdir -p ~/.config/vmrun
	mv .vmrun.yaml ~/.config/vmrun/config.yaml
	run -125 run_vm --limit filesize=1G -- true
	assert_contains "$output" "Did you mean 'file-size'?"

	run run_vm --name t --rm -- sh -c 'seq 9999 >long; head -c 1M /dev/zero | tr "\0" "\n"' </dev/null
	assert_contains "$output" '(limit file-size=4K); raise it'
	assert_contains "$output" 'Its disk is kept'
	(($(cat "$state_dir"/tasks/t/output.log* | wc -c) < 512 << 10))
	vmrun rescue --limit file-size=1M t
	assert_equal "$(bare show t/latest:long)" "$(seq 9999)"
}
