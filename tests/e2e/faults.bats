#!/usr/bin/env bats
# SIGKILL, at seeded random moments, for each process that vmrun is made of.
#
#   VMRUN_TEST_KILLS  how many kills, at least (18)
#   VMRUN_TEST_SEED   chooses the victims and the moments (1)

load helpers

# Killing one of the first kind ends the VM. One of the second only fails a push or a save.
machine_parts=(vmrun-superviso vmrun-domain qemu-system-x86 vmrun-vsock vmrun-shares)
git_parts=(vmrun-inbox git pre-receive proc-receive)

# Pushes for ever, with uncommitted work for the saves, and prints what was acknowledged.
# shellcheck disable=SC2016 # for the guest's shell
pusher='find .git -name "*.lock" -delete
	while :; do
		date +%N >pushed && git add pushed && git commit -qm next && date +%N >loose &&
			git push -qf && echo "acknowledged $(git rev-parse HEAD)"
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

# find_below PID NAME: sets REPLY to a live process of that name. It forks nothing, so that it is
# quick enough to catch a git hook.
find_below() {
	local stat children=() child

	read -r stat 2>/dev/null <"/proc/$1/stat" || return 1
	if [[ $stat == *" ($2) "[^Z]* ]]; then
		REPLY=$1
		return 0
	fi
	read -ra children 2>/dev/null <"/proc/$1/task/$1/children" || true
	for child in "${children[@]}"; do
		find_below "$child" "$2" && return 0
	done
	return 1
}

# strike PHASE VICTIM: kills the victim as soon as it is there, unless the VM ends first.
strike() {
	local deadline=$((SECONDS + 30)) top=''

	if [[ $2 == command-line ]]; then
		! is_alive "$command_line" || ! kill -KILL "$command_line" || echo "$1 $2" >>../kills
		return 0
	fi
	while ((SECONDS < deadline)) && [[ -z $top || -e /proc/$top/fd/0 ]]; do
		[[ -n $top ]] || top=$(supervisors | tail -1)
		[[ -n $top ]] || is_alive "$command_line" || return 0
		if [[ -n $top ]] && find_below "$top" "$2" && kill -KILL "$REPLY" 2>/dev/null; then
			echo "$1 $2" >>../kills
			return 0
		fi
		sleep 0.005
	done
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
	[[ $(state_of_task) != null ]] || assert_equal "$(cat ../acknowledged)" ''
	bare fsck --strict --no-dangling
	bare rev-list --all >../kept
	assert_equal "$(grep -vxFf ../kept ../acknowledged)" ''
}

discard_and_purge() {
	if [[ $(state_of_task) != null ]]; then
		vmrun discard t
		assert_no_vm_left
		check_nothing_lost
	fi
	[[ $(state_of_task) == null ]] || vmrun discard --purge t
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
		for _ in 1 2 3 4 5; do
			choose "${git_parts[@]}"
			strike push "$REPLY"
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
	RANDOM=${VMRUN_TEST_SEED:-1}
	export VMRUN_SAVE_INTERVAL=1s
	phases=(launch push save discard)
	started=()
	touch ../kills ../acknowledged

	for ((n = 0; $(wc -l <../kills) < ${VMRUN_TEST_KILLS:-18}; n++)); do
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
		s/.*write\(.*ok refs\/heads\/work.*/acknowledged/p' ../trace | awk '!seen[$0]++' | xargs)
	assert_equal "$steps" 'pack index pack-folder ref ref-folder acknowledged'
}
