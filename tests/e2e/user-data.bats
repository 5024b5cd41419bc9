#!/usr/bin/env bats
# --user-data, as the guest program applies it. tests/long/cloud-init.bats has the real cloud-init.
# shellcheck disable=SC2154 # the helpers and `run` set variables
# shellcheck disable=SC2016 # the guest's shell expands these

load helpers

# Puts standard input in the file $user_data.
write_user_data() {
	user_data=$BATS_TEST_TMPDIR/user-data
	cat >"$user_data"
}

@test "a cloud-config is applied in order, and bootcmd is repeated at resume, even on a full disk" {
	write_user_data <<'EOF'
#cloud-config
runcmd:
  - echo "runcmd $(id -un) $PWD $VMRUN_REFUSALS $(cat /home/agent/repo/README)" >>/order
  - (while sleep 1; do echo still here; done) &
write_files:
  - {path: /order, content: "deferred\n", append: true, defer: true}
  - {path: /order, content: ZmlsZQo=, encoding: b64, append: true}
  - {path: /srv/a/key, owner: "bob:builders", permissions: "0640", defer: true}
bootcmd:
  - echo bootcmd | tee -a /run/boots
  - test ! -e /full || { echo no more room; exit 7; }
  - echo bootcmd >>/order
hostname: box
ssh_import_id:
groups:
  - builders: [agent]
users:
  - name: bob
    sudo: ALL=(ALL) NOPASSWD:ALL
    ssh_import_id:
EOF
	run -0 run_vm --name t --user-data "$user_data" -- sh -ec '
		cat /order; hostname; id -Gn; stat -c "%U:%G %a" /srv/a /srv/a/key
		sudo -u bob sudo id -un
		sudo sh -c "touch /full; for size in 64M 1M 4K; do
			while fallocate -o \$(stat -c %s /full) -l \$size /full; do :; done; done" 2>/dev/null
	' </dev/null
	assert_contains "$output" 'bootcmd
file
deferred
runcmd root / /run/vmrun/refusals read me
box
agent builders
bob:builders 755
bob:builders 640
root'

	run -0 vmrun resume t -- sh -c 'cat /run/boots; hostname; grep -c runcmd /order' </dev/null
	assert_contains "$output" 'bootcmd: the script exited with status 7'
	assert_contains "$output" 'no more room'
	assert_contains "$output" $'\nbootcmd\nbox\n1'
}

@test "a script that fails ends the launch, and its output is shown as text" {
	write_user_data <<'EOF'
#!/bin/bash
echo "bash ${BASH_VERSION:+runs} as $(id -un)"
printf '\e]0;title\a\n' >&2
exit 3
EOF
	run ! run_vm --user-data "$user_data" -- echo started </dev/null
	assert_contains "$output" "$user_data"
	assert_contains "$output" 'the script exited with status 3'
	assert_contains "$output" 'bash runs as root'
	assert_contains "$output" '\x1b]0;title\x07'
	assert_lacks output started
	assert_nothing_left
}

@test "a key that needs the real cloud-init is named before any build, with the way out" {
	write_user_data <<'EOF'
#cloud-config
packages: [hello]
manage_etc_hosts: true
EOF
	run ! run_vm --user-data "$user_data" -- true </dev/null
	assert_contains "$output" "'manage_etc_hosts'"
	assert_contains "$output" 'packages: [cloud-init]'
	assert_lacks output hello
	assert_nothing_left
}
