# What every row starts from: a task store of its own, none of the user's settings, and a project
# with one commit as its current folder. Whatever it leaves is removed. `run` sets the BENCH_ variables.
set -euo pipefail
shopt -s inherit_errexit
bench_dir=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=scripts/common.bash
. "$bench_dir/../../scripts/common.bash"
# shellcheck source=tests/bench/fixtures.bash
. "$bench_dir/fixtures.bash"

VM_TIMEOUT_S=1800
# shellcheck disable=SC2034 # for the rows
QEMU_NAME=qemu-system-x86 # as the kernel cuts it

[[ -d ${BENCH_SHARED-} ]] || die 'this is only a part of the benchmark' 'Run: ./bootstrap bench'

vmrun() {
	timeout --foreground "$VM_TIMEOUT_S" "$BENCH_BUILD/bin/vmrun" "$@" </dev/null
}

run_task() {
	vmrun run --accel "${guest[accel]:-${VMRUN_TEST_ACCEL:-auto}}" --timeout "$VM_TIMEOUT_S" "$@"
}

# launch [OPTION...]: the whole life of a task that does nothing.
launch() {
	run_task --rm "$@" -- true
}

# start_task NAME [OPTION...]: a task that waits, in the background, for `vmrun exec`.
start_task() {
	run_task --detach --name "$@" -- sleep infinity >/dev/null
}

end_task() {
	vmrun discard --force --purge "$1" 2>"$scratch/discard" ||
		die "cannot discard task $1" "$(<"$scratch/discard")"
}

# bare_qemu INITRAMFS [ARG...]: boots what a task boots, with nothing of vmrun's.
bare_qemu() {
	timeout --foreground "$VM_TIMEOUT_S" qemu-system-x86_64 \
		-nodefaults -no-user-config -display none -no-reboot -serial "file:$scratch/console" \
		-machine microvm,acpi=on -accel "${guest[accel]}" -cpu "${guest[cpu]}" \
		-smp "${guest[cpus]}" -m "${guest[memory_mib]}" -kernel "${guest[image]}/kernel" \
		-append "${guest[cmdline]}" -initrd "$@" </dev/null
}

# pack_init PROGRAM: prints an initramfs that holds only it.
pack_init() {
	cp "$BENCH_BUILD/tests/bench/$1" "$scratch/init"
	cpio --create --quiet --format=newc --directory="$scratch" <<<init
}

# Here the kernel does all of its usual work: the arguments that skip some are vmrun's own gain.
boot_floor() {
	[[ -e $scratch/floor.cpio ]] || pack_init init >"$scratch/floor.cpio"
	bare_qemu "$scratch/floor.cpio" -append "${guest[stock_cmdline]}"
	grep -q 'init reached' "$scratch/console" ||
		die 'the bare guest never reached its init' "$(tail "$scratch/console")"
}

# task_processes TASK [PROGRAM...]: its supervisor and all below it, but for the programs named.
task_processes() {
	descendants "$(vmrun show --json "$1" | jq .pids.supervisor)" "${@:2}"
}

descendants() {
	local child name

	echo "$1"
	while read -r child name; do
		[[ " ${*:2} " == *" $name "* ]] || descendants "$child" "${@:2}"
	done < <(ps -o pid=,comm= --ppid "$1")
}

# total FILE PROGRAM PID...: the sum that an awk program makes of that file in each /proc/PID.
total() {
	local pid

	for pid in "${@:3}"; do
		# shellcheck disable=SC2086 # it may be a pattern
		cat "/proc/$pid"/$1
	done | awk "$2"' END { printf "%.3f\n", sum }'
}

pss_mb() {
	# shellcheck disable=SC2016 # for awk
	total smaps_rollup '$1 == "Pss:" { sum += $2 / 1024 }' "$@"
}

# scaled NUMBER: a size, as VMRUN_BENCH_SCALE has it.
scaled() {
	echo $((($1 * BENCH_SCALE + 99) / 100))
}

# sample SERIES VALUE
sample() {
	echo "$2" >>"$scratch/$1.samples"
}

# measure SERIES COMMAND...: samples how many seconds it takes.
measure() {
	local began=${EPOCHREALTIME/./}

	"${@:2}"
	sample "$1" "$((${EPOCHREALTIME/./} - began))e-6"
}

# race OURS FLOOR: after a warm-up the two commands take turns, so that load hits both alike.
race() {
	"$1"
	"$2"
	for _ in $(seq "$BENCH_RUNS"); do
		measure ours "$1"
		measure floor "$2"
	done
}

# report MEASURE UNIT TARGET [OURS [FLOOR]]: adds a result from two series. TARGET may be null.
report() {
	local ours=$scratch/${4:-ours}.samples floor=$scratch/${5:-floor}.samples

	touch "$floor"
	jq --null-input --arg row "${0##*/}" --arg measure "$1" --arg unit "$2" --argjson target "$3" \
		--slurpfile ours "$ours" --slurpfile floor "$floor" \
		-L "$bench_dir" --from-file "$bench_dir/result.jq" >>"$BENCH_SHARED/results"
}

clean_up_tasks() {
	local task

	for task in $(vmrun ls --json | jq -r '.[].name'); do
		vmrun discard --force "$task" 2>/dev/null || true
	done
}

clean_up() {
	local layer

	clean_up_tasks
	# The projects' layers are kept with the images.
	for layer in "$XDG_DATA_HOME"/vmrun/images/project-*; do
		! grep -qsF "\"$scratch/" "$layer/image.json" ||
			vmrun image rm "${layer##*/}" &>/dev/null || true
	done
	rm -rf "$scratch"
}

declare -A guest
if [[ -s $BENCH_SHARED/guest ]]; then
	for key in accel cpu cpus memory_mib image cmdline stock_cmdline; do
		guest[$key]=$(jq -r ".$key" "$BENCH_SHARED/guest")
	done
fi
scratch=$(mktemp -d "$BENCH_SHARED/row.XXXXXX")
export XDG_STATE_HOME=$scratch/state XDG_CONFIG_HOME=$scratch/config
unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null
trap clean_up EXIT
make_repo "$scratch/project" 1 1
cd "$scratch/project"
