#!/usr/bin/env bats
# The main job under KVM, on a host that need not have it. QEMU emulates AMD-V, so KVM works inside
# an emulated task, and the vmrun under test runs there a second time.
# shellcheck disable=SC2016,SC2154 # the guests' shells expand these; the helpers set variables

load ../e2e/helpers

# shellcheck disable=SC2034 # for the helpers: everything is slow, two VMs deep
vm_timeout_s=1500
launch='vmrun run --memory 512M --disk 2G --timeout 300'

# Boots the task 'outer', and makes it a host with KVM and the image.
start_outer() {
	# Shares belong to the guest's user, and a supervisor has no power over another user's files.
	mkdir ../images
	cp -r "$XDG_DATA_HOME/vmrun/images/$(vmrun image build)" ../images
	chmod -R a+rX ../images
	start_task outer --accel tcg --cpus 2 --memory 2G \
		--share /usr --share "build=$build_dir" --share ../images
	in_task outer 'sudo modprobe kvm-amd nested=1'
}

# as USER SCRIPT: runs SCRIPT in the outer task, in that user's project. It sees this host's /usr in
# place of the guest's, so the build finds its own libraries, QEMU and git, of whatever release.
as() {
	vmrun exec outer -- sudo unshare --mount sh -ec '
		mount --bind /shares/usr /usr
		exec setpriv --reuid "$1" --regid "$1" --init-groups --reset-env timeout 600 sh -ec "$2"' \
		sh "$1" 'PATH=/shares/build/bin:$PATH; mkdir -p ~/project; cd ~/project
		'"$2" </dev/null
}

prepare_user() {
	as "$1" '
		mkdir -p ~/.local/share/vmrun
		cp -r --symbolic-link --no-preserve=mode /shares/images ~/.local/share/vmrun
		git config --global user.name "Test User"
		git config --global user.email user@example.com
		git init -q -b main
		git commit -q --allow-empty -m "First commit"'
}

# check_main_job USER [OPTION...]
check_main_job() {
	run -0 --separate-stderr as "$1" "$launch --name t ${*:2} -- sh -ec '
		for cpu in 0 1; do taskset -c \$cpu echo \$cpu >>x; done
		git add x; git commit -qm x; git push -q
		sudo dmesg; grep ^flags /proc/cpuinfo; ls /dev/rtc*'"
	assert_lacks stderr warning
	assert_equal "$(as "$1" 'vmrun show --json t' | jq -c '[.accel, .cpus]')" '["kvm",2]'
	# Its record could be mistaken, so the inner kernel is asked too.
	assert_contains "$output" 'Hypervisor detected: KVM'
	assert_contains "$output" /dev/rtc0
	assert_equal "$(grep ^flags <<<"$output" | grep -vcw 'svm\|vmx')" 2

	as "$1" 'vmrun fetch t'
	assert_equal "$(as "$1" 'git show vmrun/t/work:x' | xargs)" '0 1'
	as "$1" 'git fsck --strict; git --git-dir="$(vmrun remote)" fsck --strict'
	as "$1" 'vmrun discard t'
	run -1 as "$1" 'pgrep -l "^(qemu-system|vmrun-(super|domain|vsock|shares))"'
}

@test "root runs a task on KVM with two CPUs, a clock and no nesting, and fetches its commit" {
	start_outer
	prepare_user root
	check_main_job root --accel kvm
}

@test "an ordinary user is stopped until in the group of /dev/kvm, and then gets KVM unasked" {
	start_outer
	prepare_user agent
	in_task outer 'sudo sh -ec "groupadd --force kvm; chgrp kvm /dev/kvm; chmod 0660 /dev/kvm"'
	run -125 as agent "$launch -- true"
	assert_contains "$output" 'usermod -aG kvm'
	assert_contains "$output" '--accel tcg'
	run -1 as agent 'vmrun doctor --no-boot'
	assert_contains "$(grep ^FAIL <<<"$output")" 'cannot use KVM'
	as agent 'vmrun doctor --no-boot --accel tcg'

	in_task outer 'sudo usermod -aG kvm agent'
	check_main_job agent
}
