#!/usr/bin/env bats
# Tasks on another machine, which is a real sshd: launching, and the commands that boot or change one.
# What can go wrong on the way is in other-machine-recovery.bats.
# shellcheck disable=SC2016,SC2154 # for the guest's shell; the helpers set variables

load helpers
load other-machine
load tell
load upstream

# An address for servers that only the machine has, in its own network.
far=192.0.2.1

answer() {
	sed '/^\r$/q' >>heads
	printf 'HTTP/1.1 200 OK\r\nContent-Length: 7\r\nConnection: close\r\n\r\nserved\n'
}

# As `serve`, but in the machine's network, and trusted only there.
serve_on() {
	local enter=(nsenter --target "$(machine_pid "$1")" --user --net --preserve-credentials)

	"${enter[@]}" ip address add "$far" dev lo
	serve_at "$far" "$2" "${enter[@]}"
	cp "../$2/cert" "$(machine_dir "$1")/home/cert"
	echo 'export SSL_CERT_FILE=~/cert' >>"$(machine_dir "$1")/home/.bashrc"
}

# traces_on MACHINE: which canaries are in its files, or in its processes' arguments or variables.
traces_on() {
	local pid

	{
		tar --create --sparse --file - "$(machine_dir "$1")/home" | tr -s '\0'
		for pid in $(descendants "$(machine_pid "$1")"); do
			cat "/proc/$pid"/{cmdline,environ}
		done
	} 2>/dev/null | grep -aoz 'canary-[a-z]*-x' | sort -zu | xargs -0
}

# core_limits_on MACHINE: those of vmrun's processes and QEMU, each once.
core_limits_on() {
	ps -o pid=,comm= -p "$(descendants "$(machine_pid "$1")" | paste -sd,)" |
		awk '$2 ~ /^(vmrun|qemu)/ { print "/proc/" $1 "/limits" }' |
		xargs grep -hs '^Max core' | awk '{ print $6 }' | sort -u
}

# Exactly the controls: no key, variable of the user's, or hidden file.
has_traces() {
	assert_equal "$(traces_on "$1")" 'canary-argument-x canary-shared-x canary-variable-x'
}

@test "what cannot work on another machine is refused, and leaves nothing" {
	make_machine box
	run -125 run_vm --on box --host-port 5432 -- true
	assert_contains "$output" 'a task on box can have no host port'
	run -125 run_vm --on box --image only-here -- true
	assert_contains "$output" "on box: there is no image named 'only-here'"
	assert_contains "$output" 'Each machine has its own images'
	run -125 run_vm --on box --memory 1000G -- true
	assert_contains "$output" 'on box: --memory must be from'
	echo 'on: box' >.vmrun.yaml
	run -125 run_vm -- true
	assert_contains "$output" "may not set 'on'"
	hang_up
	assert_nothing_left
	assert_silent find "$(machine_state box)" -path '*/tasks/*'
}

@test "a task runs there on the settings and keys from here, and is told, allowed and forked" {
	unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY
	make_machine box
	serve_on box model
	use_toy_agent
	define_secret model "https://$far:$port"
	echo 'on: box' >>"$HOME/.config/vmrun/config.yaml"
	mkdir -p "$HOME/.config/vmrun/home" "$(machine_dir box)/home/.config/vmrun"
	echo 'from home' >"$HOME/.config/vmrun/home/note"
	echo 'env: {THEIRS: 1}' >"$(machine_dir box)/home/.config/vmrun/config.yaml"
	printf '#!/bin/sh\necho from user-data >/etc/note\n' >../user-data
	echo canary-hidden-x >.env
	echo canary-shared-x >untracked
	export MODEL_KEY=canary-key-x MINE=canary-value-x

	run_vm --name t --agent toy --secret model --env MINE --user-data ../user-data -d \
		--prompt 'echo ${MINE#*-} ${THEIRS-}; cat ~/note /etc/note; curl -sS $MODEL_URL; '"$hold" </dev/null
	eventually 60 has_output t served
	assert_equal "$(vmrun logs t | tail -n +2)" "$(lines value-x 'from home' 'from user-data' served)"
	assert_contains "$(<../model/heads)" 'x-api-key: canary-key-x'
	assert_equal "$(jq .timeout_ms "$(machine_state box)/tasks/t/task.json")" "${vm_timeout_s}000"
	on_machine box 'X=canary-variable-x sh -c "sleep 300; :" canary-argument-x &>/dev/null &'
	eventually 30 has_traces box
	[[ $(core_limits_on box | xargs) =~ ^(0|1|0\ 1)$ ]]

	run -1 vmrun allow t 127.0.0.1:22
	assert_contains "$output" 'a task on box cannot be allowed'
	vmrun allow t "$far:$port"
	assert_equal "$(in_task t "curl -sS https://$far:$port")" served
	vmrun deny t "$far"
	run ! in_task t "curl -sS https://$far:$port"
	assert_equal "$(task_field t '.rules[-1]')" "-$far"

	vmrun tell t 'exit 3'
	vmrun tell t ': later'
	release t
	run -3 vmrun wait t
	assert_equal "$(task_field t '.prompts[] | select(.waiting).text')" ': later'
	MODEL_KEY=canary-second-x run -0 --separate-stderr vmrun tell t 'curl -sS $MODEL_URL' <<<piped
	assert_equal "$output" "$(lines 'next : later' piped 'next curl -sS $MODEL_URL' served)"
	assert_contains "$(<../model/heads)" 'x-api-key: canary-second-x'

	run -5 --separate-stderr vmrun fork --name u t -- sh -c 'hostname; tail -1 said; exit 5'
	assert_equal "$output" "$(lines u 'next curl -sS $MODEL_URL')"
	assert_equal "$(task_field u '"\(.machine) \(.state)"')" 'box exited'
	has_traces box
	assert_silent supervisors
}
