#!/usr/bin/env bats
# Whatever goes wrong is named, and leaves nothing behind.

load helpers

# A PATH with what vmrun and these tests need, less QEMU.
path_without_qemu() {
	mkdir ../bin
	for program in /usr/bin/*; do
		[[ $program == */qemu-system-* ]] || echo "$program"
	done | xargs ln -s -t ../bin
	export PATH=$build_dir/bin:$BATS_TEST_TMPDIR/bin
}

@test "every command has help, and an unknown one is misuse" {
	for command in $(vmrun --help | awk '/^  [a-z]/ { print $1 }'); do
		run -0 vmrun "$command" --help
		assert_contains "${lines[0]}" "Usage: vmrun $command"
	done
	run -2 vmrun fecth
	assert_contains "$output" "Did you mean 'fetch'?"
	run -2 vmrun show
	run -2 vmrun ls --jsno
	assert_contains "$output" 'Did you mean --json?'
	run -1 vmrun show nothing
	assert_contains "$output" 'no task called nothing'
}

@test "a bad flag or value is refused before anything is made" {
	refused() {
		run -125 vmrun run "${@:2}"
		assert_contains "$output" "$1"
	}
	refused 'Did you mean --memory?' --memroy 1G
	refused 'needs a value' --name
	refused 'cannot be the name of a task' --name ../x
	refused 'is not a size' --memory 512
	refused '--memory must be from' --memory 1M
	refused 'the size of the image' --disk 10M
	refused '--cpus: expected a whole number' --cpus 0
	refused 'is not a duration' --timeout soon
	refused 'auto, kvm or tcg' --accel xen
	refused 'which is not set' --env NO_SUCH_VARIABLE
	refused 'no-such-rev' --base no-such-rev
	refused "goes after '--'" make test
	[[ ! -e $state_dir ]]
}

@test "a folder that is no repository is refused, with what to do" {
	cd "$HOME"
	run -125 run_vm -- true
	assert_contains "$output" 'git init'
	[[ ! -e $state_dir ]]
}

@test "a missing QEMU is named, with its package, by run and by doctor" {
	path_without_qemu
	run -125 run_vm -- true
	assert_contains "$output" 'apt-get install qemu-system-x86'
	run -1 vmrun doctor --json
	assert_equal "$(jq -r '.[] | select((.ok or .optional) | not).name' <<<"$output")" qemu
	[[ ! -e $state_dir ]]
}

@test "emulation comes with a warning, and --accel kvm refuses it" {
	if [[ $(vmrun doctor --json --no-boot | jq '.[] | select(.name == "kvm").ok') == true ]]; then
		run -0 run_vm --name t --accel auto -- true
		assert_equal "$output $(task_field t .accel)" ' kvm'
		return
	fi
	run -125 run_vm --accel kvm -- true
	assert_contains "$output" 'cannot use KVM'
	run -0 run_vm --name t --accel auto -- true
	assert_equal "${#lines[@]} $(task_field t .accel)" '1 tcg'
	assert_contains "$output" 'emulation is slower'
}

@test "a QEMU that exits at once is quoted" {
	path_without_qemu
	printf '#!/bin/sh\necho "out of luck" >&2\nexit 1\n' >../bin/qemu-system-x86_64
	chmod +x ../bin/qemu-system-x86_64
	run -125 run_vm --name t -- true
	assert_contains "$output" 'out of luck'
	assert_nothing_left
}

@test "a guest that cannot boot is quoted" {
	image=$XDG_DATA_HOME/vmrun/images/$(vmrun image build)
	broken=$HOME/data/vmrun/images/${image##*/}
	mkdir -p "$broken"
	cp -r "$XDG_DATA_HOME/vmrun/capabilities" "$HOME/data/vmrun"
	cp "$image"/{image.json,kernel,initramfs} "$broken"
	truncate -r "$image/root" "$broken/root"

	XDG_DATA_HOME=$HOME/data run -125 run_vm --name t -- true
	assert_contains "$output" 'cannot mount /dev/vda'
	assert_nothing_left
}

@test "a launch that is interrupted leaves nothing" {
	"$build_dir/bin/vmrun" run --name t --timeout 60 -- true 2>/dev/null &
	has_qemu() { [[ $(task_field t .pids.qemu 2>/dev/null) == [0-9]* ]]; }
	eventually 60 has_qemu
	supervisor=$(task_field t .pids.supervisor)
	kill -KILL $!
	eventually 30 is_gone "$supervisor"
	assert_nothing_left
}

# dies VICTIM WORDS: kills one process of a running task, and checks what run says.
dies() {
	run_vm --name t -- sh -c 'echo up; sleep 200' >../out 2>../err </dev/null &
	launcher=$!
	eventually 120 grep -q up ../out
	processes=$(task_processes t)
	if [[ $1 == vmrun-* ]]; then
		kill -KILL "$(worker_pid t "$1")"
	else
		kill -KILL "$(task_field t ".pids.$1")"
	fi

	status=0
	wait "$launcher" || status=$?
	assert_equal "$status" 125
	assert_contains "$(cat ../err)" "$2"
	for pid in $processes; do
		eventually 10 is_gone "$pid"
	done
	assert_equal "$(task_field t .state)" crashed
	vmrun discard --force t
	assert_nothing_left
}

@test "the death of QEMU is named" {
	dies qemu 'QEMU was killed by SIGKILL'
}

@test "the death of the vsock worker is named" {
	dies vmrun-vsock 'vmrun-vsock was killed by SIGKILL'
}

@test "the death of the shares worker is named" {
	dies vmrun-shares 'vmrun-shares was killed by SIGKILL'
}

@test "the death of the supervisor takes the whole VM with it" {
	dies supervisor 'supervisor was killed'
}
