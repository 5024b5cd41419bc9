#!/usr/bin/env bats
# SIGKILL, at seeded random moments, for each process that vmrun is made of.
#
#   VMRUN_TEST_KILLS  how many kills, at least (10); every phase gets a round
#   VMRUN_TEST_SEED   chooses the victims and the moments (1)

load helpers

# Killing one of these ends the VM. Killing an inbox, or a git below it, only fails a push or a save.
machine_parts=(vmrun-superviso vmrun-domain qemu-system-x86 vmrun-vsock vmrun-shares)

# Pushes for ever, with uncommitted work for the saves, and prints what was acknowledged.
pusher='find .git -name "*.lock" -delete
	while read -r unique </proc/sys/kernel/random/uuid; do
		echo "$unique" >README && git commit -qam next && echo "$unique" >loose &&
			git push -qf && read -r tip <.git/refs/heads/work && echo "acknowledged $tip"
	done'

# These set REPLY: in a subshell, RANDOM would not follow the seed.
choose() {
	local choices=("$@")

	REPLY=${choices[RANDOM % $#]}
}

sleep_up_to_ms() {
	REPLY=$((RANDOM % $1))
	sleep "$((REPLY / 1000)).$(printf %03d $((REPLY % 1000)))"
}

# in_background ARG...: runs vmrun, with its own pid in $command_line.
in_background() {
	"$build_dir/bin/vmrun" "$@" </dev/null >>../output 2>>../errors 3>&- &
	command_line=$!
	started+=($!)
}

# Sets the array `below` to a process and all under it, as PID:NAME. It forks nothing, to be quick.
list_below() {
	local stat children=() child

	read -r stat 2>/dev/null <"/proc/$1/stat" || return 0
	[[ ! $stat =~ \((.*)\)\ [^Z] ]] || below+=("$1:${BASH_REMATCH[1]}")
	read -ra children 2>/dev/null <"/proc/$1/task/$1/children" || true
	for child in "${children[@]}"; do
		list_below "$child"
	done
}

# await_process NAME: sets REPLY to its pid, as soon as it is there. Fails if the VM ends first.
await_process() {
	local deadline=$((SECONDS + 60)) top=''

	while ((SECONDS < deadline)) && [[ -z $top || -e /proc/$top/fd/0 ]]; do
		[[ -n $top ]] || top=$(supervisors | tail -1)
		[[ -n $top ]] || is_alive "$command_line" || return 1
		below=()
		[[ -z $top ]] || list_below "$top"
		if [[ " ${below[*]} " =~ \ ([0-9]+):$1\  ]]; then
			REPLY=${BASH_REMATCH[1]}
			return 0
		fi
		sleep 0.1
	done
	return 1
}

# kill_one PHASE PID:NAME
kill_one() {
	! is_alive "${2%:*}" || ! kill -KILL "${2%:*}" || echo "$1 ${2#*:}" >>../kills
}

# strike PHASE VICTIM
strike() {
	if [[ $2 == command-line ]]; then
		kill_one "$1" "$command_line:$2"
	elif await_process "$2"; then
		kill_one "$1" "$REPLY:$2"
	fi
}

# Kills one of the processes that serve a git connection, some way into it.
strike_connection() {
	await_process vmrun-inbox || return 0
	local inbox=$REPLY

	sleep_up_to_ms 400
	below=()
	list_below "$inbox"
	if ((${#below[@]} > 0)); then
		choose "${below[@]}"
		kill_one push "$REPLY"
	fi
}

acknowledged() {
	vmrun logs t 2>/dev/null | sed -n 's/^acknowledged \([0-9a-f]\{40\}\)$/\1/p'
}

more_than_acknowledged() {
	(($(acknowledged | wc -l) > $1))
}

await_another_push() {
	eventually 120 more_than_acknowledged "$(acknowledged | wc -l)" || fail "$(tail ../errors)"
}

state_of_task() {
	vmrun ls --all --json | jq -r '.[0].state'
}

has_settled() {
	[[ $(state_of_task) != starting ]]
}

launch() {
	if [[ $(state_of_task) == null ]]; then
		in_background run --name t --accel tcg --cpus 1 --memory 512M --disk 2G \
			--timeout "$vm_timeout_s" -- sh -c "$pusher"
	else
		in_background resume t -- sh -c "$pusher"
	fi
}

# Everything that was started must end by itself once the task is stopped.
bring_to_rest() {
	eventually 120 has_settled
	[[ $(state_of_task) != running ]] || vmrun stop t 2>>../errors || true
	for pid in "${started[@]}"; do
		eventually 120 is_gone "$pid"
	done
	started=()
	no_supervisor() { [[ -z $(supervisors) ]]; }
	eventually 60 no_supervisor
}

check_nothing_lost() {
	acknowledged >>../acknowledged
	[[ $(state_of_task) != null ]] || assert_silent cat ../acknowledged
	bare fsck --strict --no-dangling
	bare rev-list --all >../kept
	assert_silent comm -13 <(sort -u ../kept) <(sort -u ../acknowledged)
}

discard_and_purge() {
	if [[ $(state_of_task) != null ]]; then
		vmrun discard t
		assert_no_vm_left
		check_nothing_lost
	fi
	if [[ $(state_of_task) != null ]]; then
		vmrun fetch t
		vmrun discard --purge t
	fi
	assert_nothing_left
	: >../acknowledged
}

# round PHASE VICTIM
round() {
	launch
	if [[ $1 == launch ]]; then
		sleep_up_to_ms 4000
	else
		await_another_push
		for _ in {1..8}; do
			strike_connection
		done
		await_another_push
		[[ $1 != save ]] || in_background stop t
		[[ $1 != discard ]] || in_background discard t
		sleep_up_to_ms 1200
	fi
	strike "$@"
	bring_to_rest
	check_nothing_lost
	if [[ $1 == discard || $(vmrun show t 2>&1) != *Branches* ]]; then
		discard_and_purge
	fi
}

@test "no kill loses an acknowledged push, blocks a later one, hangs or leaves anything" {
	# bats would run its own code before each of these many small commands.
	trap - DEBUG
	RANDOM=${VMRUN_TEST_SEED:-1}
	export VMRUN_SAVE_INTERVAL=3s
	phases=(launch push save discard)
	started=()
	touch ../kills ../acknowledged

	for ((n = 0; n < ${#phases[@]} || $(wc -l <../kills) < ${VMRUN_TEST_KILLS:-10}; n++)); do
		phase=${phases[n % ${#phases[@]}]}
		parts=(command-line "${machine_parts[@]}")
		[[ $phase == launch ]] || parts+=(vmrun-inbox)
		choose "${parts[@]}"
		echo "round $n: $phase $REPLY"
		round "$phase" "$REPLY"
	done
	discard_and_purge
	sort ../kills | uniq -c | sed 's/^/# /' >&3
}

@test "a push's objects, and then its ref, are synced before it is acknowledged" {
	start_task t
	in_task t 'echo hi >x && git add x && git commit -qm x'
	strace -f -y -s 100 -e trace=fsync,fdatasync,write -o ../trace \
		-p "$(task_field t .pids.supervisor)" 2>../attached 3>&- &
	helper_pids+=($!)
	eventually 10 grep -q attached ../attached
	in_task t 'git push -q'
	kill "$!"
	wait "$!" || true

	steps=$(sed -En '
		s/.*sync\(.*\.pack>.*/pack/p
		s/.*sync\(.*\.idx>.*/index/p
		s/.*sync\(.*\/objects\/t\/pack>.*/pack-folder/p
		s/.*sync\(.*\/clone\.git\/refs\/heads\/t\/work(\.lock)?>.*/ref/p
		s/.*sync\(.*\/clone\.git\/refs\/heads\/t>.*/ref-folder/p
		s/.*write\(.*ok refs\/heads\/work.*/acknowledged/p' ../trace |
		awk '/^pack$/ { begun = 1 } begun && !seen[$0]++' | xargs)
	assert_equal "$steps" 'pack index pack-folder ref ref-folder acknowledged'
}
