#!/usr/bin/env bats
# The main job under KVM, on a host that need not have it. QEMU emulates AMD-V, so KVM works inside
# an emulated task, and the vmrun under test runs there a second time.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers

# shellcheck disable=SC2034 # for the helpers: everything is slow, two VMs deep
vm_timeout_s=900

# Boots the task 'outer', and makes it a host with KVM, QEMU, libvirt, vmrun and the image.
start_outer() {
	grep -qx VERSION_CODENAME=bookworm /etc/os-release ||
		skip "the guest borrows this host's /usr, so it must be Debian 12 too"
	# Shares belong to the guest's user, and a supervisor has no power over another user's files.
	mkdir ../images
	cp -r "$XDG_DATA_HOME/vmrun/images/$(vmrun image build)" ../images
	chmod -R a+rX ../images
	start_task outer --accel tcg --cpus 2 --memory 2G \
		--share /usr --share "build=$build_dir" --share ../images
	# The guest's own files win: its modules match its kernel, and only its sudo is set-uid.
	in_task outer '
		sudo modprobe -a kvm-amd overlay
		sudo mount -t overlay -o lowerdir=/usr:/shares/usr overlay /usr'
}

# as USER SCRIPT: runs SCRIPT in the outer task, in that user's project.
as() {
	# shellcheck disable=SC2016 # for the guest's shell
	vmrun exec outer -- sudo --user "$1" --set-home sh -ec '
		PATH=/shares/build/bin:$PATH
		mkdir -p ~/project && cd ~/project
		'"$2" </dev/null
}

prepare_user() {
	as "$1" '
		mkdir -p ~/.local/share/vmrun
		ln -s /shares/images ~/.local/share/vmrun/images
		git config --global user.name "Test User"
		git config --global user.email user@example.com
		git init -q -b main
		git commit -q --allow-empty -m "First commit"'
}

# check_main_job USER
# shellcheck disable=SC2016 # for the guest's shell
check_main_job() {
	local launch='vmrun run --cpus 1 --memory 512M --disk 2G --timeout 300'

	as "$1" "$launch --name t --accel kvm -- \
		sh -c 'echo hi > x && git add x && git commit -m x && git push'"
	assert_equal "$(as "$1" 'vmrun show --json t' | jq -r .accel)" kvm
	as "$1" 'vmrun fetch t'
	assert_equal "$(as "$1" 'git show vmrun/t/work:x')" hi
	assert_equal "$(as "$1" 'git fetch -q "$(vmrun remote)" t/work; git show FETCH_HEAD:x')" hi
	as "$1" 'git fsck --strict; git --git-dir="$(vmrun remote)" fsck --strict'

	# Its record could be mistaken, so the inner kernel is asked too.
	run -0 --separate-stderr as "$1" "$launch --name auto -- sudo dmesg"
	assert_equal "$stderr" ''
	assert_contains "$output" 'Hypervisor detected: KVM'
	assert_equal "$(as "$1" 'vmrun show --json auto' | jq -r .accel)" kvm

	as "$1" 'vmrun discard t auto'
	run -1 as "$1" 'pgrep -l "^(qemu-system|vmrun-(super|domain|vsock|shares))"'
}

@test "root runs a task under KVM, and fetches its commit" {
	start_outer
	prepare_user root
	check_main_job root
}

@test "an ordinary user does the same, once in the group that owns /dev/kvm" {
	start_outer
	prepare_user agent
	as root 'groupadd --force kvm; chgrp kvm /dev/kvm; chmod 0660 /dev/kvm'
	run -125 as agent 'vmrun run --accel kvm -- true'
	assert_contains "$output" 'adduser'

	as root 'usermod --append --groups kvm agent'
	check_main_job agent
}
