# What every end-to-end test starts from: a HOME and a task store of its own, the shared image, and
# a small repository as its current folder. `load helpers` brings in setup() and teardown().
#
#   VMRUN_BUILD_DIR   the build, or installation, under test (./build)
#   VMRUN_TEST_DATA   where the shared image is kept (test-data in that folder)
#   VMRUN_TEST_ON     if set, run_vm launches on another machine of that name, which each test makes

bats_require_minimum_version 1.5.0

source_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build_dir=${VMRUN_BUILD_DIR:-$source_dir/build}

# No VM outlives this, whatever a test does.
vm_timeout_s=300

setup() {
	export PATH=$build_dir/bin:$build_dir/tests/tools:$PATH
	export XDG_DATA_HOME=${VMRUN_TEST_DATA:-$build_dir/test-data}
	unset XDG_STATE_HOME XDG_CONFIG_HOME "${!GIT_@}" {ANTHROPIC,OPENAI,GOOGLE_GEMINI}_BASE_URL
	export GIT_CONFIG_NOSYSTEM=1 LC_ALL=C.UTF-8
	use_home "$BATS_TEST_TMPDIR/home"
	make_repo "$BATS_TEST_TMPDIR/project"
	cd "$BATS_TEST_TMPDIR/project" || return
	[[ -z ${VMRUN_TEST_ON-} ]] || use_other_machine
}

use_other_machine() {
	local suites_own

	suites_own=$(declare -f teardown)
	# shellcheck source=tests/e2e/other-machine.bash
	. "$source_dir/tests/e2e/other-machine.bash"
	eval "suites_$suites_own"
	# shellcheck disable=SC2317 # bats calls it
	teardown() {
		end_machines
		suites_teardown
	}
	make_machine "$VMRUN_TEST_ON"
}

# Add to helper_pids what a test starts in the background.
helper_pids=()

teardown() {
	end_all_tasks
	((${#helper_pids[@]} == 0)) || kill "${helper_pids[@]}" 2>/dev/null || true
}

use_home() {
	export HOME=$1
	state_dir=$HOME/.local/state/vmrun
	mkdir -p "$HOME"
	git config --global user.name 'Test User'
	git config --global user.email user@example.com
	git config --global init.defaultBranch main
}

sign_with_ssh() {
	ssh-keygen -q -t ed25519 -N '' -f "$HOME/key"
	echo "user@example.com $(<"$HOME/key.pub")" >"$HOME/signers"
	git config --global gpg.format ssh
	git config --global gpg.ssh.allowedSignersFile "$HOME/signers"
	git config --global user.signingKey "$HOME/key"
	git config --global commit.gpgSign true
}

make_repo() {
	git init -q "$1"
	echo 'read me' >"$1/README"
	git -C "$1" add README
	git -C "$1" commit -qm 'First commit'
}

# The command under test, with a limit on how long it may take.
vmrun() {
	timeout --foreground --kill-after=10 "$vm_timeout_s" vmrun "$@"
}

# `vmrun run` of a small VM, which boots sooner, and with no warning about the accelerator.
run_vm() {
	vmrun run --accel "${VMRUN_TEST_ACCEL:-tcg}" --cpus 1 --memory 512M --disk 2G \
		--timeout "$vm_timeout_s" ${VMRUN_TEST_ON:+--on "$VMRUN_TEST_ON"} "$@"
}

# start_task NAME [OPTION...]: a task that waits, in the background, for in_task.
start_task() {
	run_vm --detach --name "$@" -- sleep infinity </dev/null >/dev/null
}

# in_task NAME SCRIPT
in_task() {
	vmrun exec "$1" -- sh -ec "$2" </dev/null
}

# task_field NAME FILTER: part of `vmrun show --json`.
task_field() {
	vmrun show --json "$1" | jq -r "$2"
}

# git, in the project's bare clone.
bare() {
	local task

	# Work on another machine comes here only when a command looks at it.
	for task in $([[ -z ${VMRUN_TEST_ON-} ]] || vmrun ls --json 2>/dev/null | jq -r '.[].name'); do
		vmrun review --check "$task" &>/dev/null || true
	done
	git --git-dir="$(vmrun remote)" "$@"
}

# eventually SECONDS COMMAND...
eventually() {
	local deadline=$((SECONDS + $1))

	until "${@:2}"; do
		((SECONDS < deadline)) || fail "still not so after $1 s: ${*:2}" || return
		sleep 0.1
	done
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# The shell drops the status of a "$(command)" that is an argument, and a command that fails prints
# nothing. So no assertion that takes text is content with none. The others run the command
# themselves, or name a variable, which `run -0` or an assignment has filled and checked.

assert_equal() {
	[[ $2 ]] || fail 'nothing is expected: use assert_silent or assert_empty' || return
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

assert_contains() {
	[[ $2 ]] || fail 'nothing is looked for' || return
	[[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# assert_empty VARIABLE
assert_empty() {
	[[ -z ${!1?is not set} ]] || fail "expected nothing in $1" "got: ${!1}"
}

# assert_lacks VARIABLE TEXT
assert_lacks() {
	[[ ${!1?is not set} != *"$2"* ]] || fail "did not expect: $2" "in: ${!1}"
}

# assert_silent COMMAND...: it succeeds, as does each pipeline in it, and prints nothing.
assert_silent() {
	local printed

	printed=$(set -o pipefail && "$@") || fail "failed with status $?: $*" || return
	assert_empty printed
}

# Every name, mode, time and byte under a folder.
snapshot() {
	(
		cd "$1" || exit
		find . -printf '%p %y %m %T@ %l\n' | sort
		find . -type f -print0 | sort -z | xargs -0 sha1sum
	)
}

is_alive() {
	local state

	state=$(ps -o stat= -p "$1") && [[ $state != Z* ]]
}

is_gone() {
	! is_alive "$1"
}

# The supervisor of a running task, and everything below it.
task_processes() {
	descendants "$(task_field "$1" .pids.supervisor)"
}

descendants() {
	local child

	echo "$1"
	for child in $(ps -o pid= --ppid "$1"); do
		descendants "$child"
	done
}

# worker_pid TASK PROGRAM
worker_pid() {
	ps -o pid=,comm= --ppid "$(task_field "$1" .pids.supervisor)" |
		awk -v name="$2" '$2 == name { print $1 }'
}

# Supervisors of this test's own store. Every other process of a VM ends with its supervisor.
supervisors() {
	supervisors_with " $state_dir "
}

# supervisors_with TEXT: those whose arguments hold it.
supervisors_with() {
	ps -ww -e -o pid=,comm=,args= |
		text=$1 awk '$2 == "vmrun-superviso" && index($0, ENVIRON["text"]) { print $1 }'
}

end_all_tasks() {
	local pid

	for pid in $(supervisors); do
		kill -KILL "$pid" 2>/dev/null || true
		eventually 30 is_gone "$pid"
	done
}

assert_no_vm_left() {
	assert_silent supervisors
	assert_silent find "$HOME" \( -type s -o -name '*.qcow2' -o -name scratch \) -print
}

assert_nothing_left() {
	assert_no_vm_left
	assert_equal "$(vmrun ls --all --json)" '[]'
	[[ ! -e $state_dir ]] || assert_silent find "$state_dir" -regextype egrep \
		-regex '.*/vmrun/(tasks|projects/[^/]+/(objects|bases))/.+'
}
