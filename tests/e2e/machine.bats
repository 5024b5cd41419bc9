#!/usr/bin/env bats
# The guest is an ordinary Debian machine, to a build or a test suite.
# tests/long/foreign-suites.bats holds it against one.
# shellcheck disable=SC2016 # the guest's shell expands these

load helpers

has_debians_devices_and_mounts() {
	run -0 in_task t ': <>/dev/fuse; : <>/dev/net/tun
		truncate -s 1M /tmp/disk; sudo losetup --find --show /tmp/disk
		unshare --map-root-user --mount --net id -un
		findmnt --raw --output TARGET,FSTYPE,PROPAGATION --tab-file /proc/self/mountinfo
		grep -q ext4 /etc/mtab'
	assert_equal "${lines[*]:0:2}" '/dev/loop0 root'
	assert_contains "$output" '/ ext4 shared'
	assert_contains "$output" '/dev/mqueue mqueue'
	assert_contains "$output" '/sys/fs/cgroup cgroup2'
}

gives_a_command_a_login() {
	run -0 in_task t 'mkdir -p ~/.local/bin; ln -s /usr/bin/logname ~/.local/bin/own; own
		rm ~/.profile; bash -lc own
		stat -c "%n %U %a" "$XDG_RUNTIME_DIR" /run/lock
		sudo su - -c "echo \$LANG"
		date -d @0 +%Z
		cd /proc/sys; cat fs/inotify/max_user_watches net/ipv4/ping_group_range
		grep -E "^Sig(Blk|Ign)" /proc/self/status'
	assert_equal "$(xargs <<<"$output")" "agent agent /run/user/1000 agent 700 /run/lock root 1777 \
C.UTF-8 JST 1048576 0 2147483647 SigBlk: 0000000000000000 SigIgn: 0000000000000000"
}

# Nobody reads what the job prints.
lets_a_job_outlive_its_exec() {
	in_task t 'mkfifo /tmp/go; (read -r _ </tmp/go; echo late; echo late >&2; touch /tmp/lived) &'
	in_task t 'echo >/tmp/go'
	eventually 60 in_task t 'test -e /tmp/lived'
}

@test "a guest is a Debian machine, and a boot follows its settings, even with no modprobe" {
	local machine_id

	TZ=Asia/Tokyo start_task t
	has_debians_devices_and_mounts
	gives_a_command_a_login
	lets_a_job_outlive_its_exec

	machine_id=$(in_task t 'grep -Ex "[0-9a-f]{32}" /etc/machine-id')
	vmrun exec t -- sudo sh -e <<-'EOF'
		cd /etc
		mkdir -p modules-load.d tmpfiles.d binfmt.d
		echo br_netfilter >modules-load.d/test.conf
		printf '%s\n' 'no.such.key = 1' 'net.bridge.bridge-nf-call-iptables = 0' \
			'fs.inotify.max_user_watches = 7777' >sysctl.d/test.conf
		echo 'd /run/test 2750 agent adm' >tmpfiles.d/test.conf
		echo ':test:E::txt::/usr/bin/cat:' >binfmt.d/test.conf
		echo 'GREETING="hello there"' >>environment
		rm /sbin/modprobe
	EOF
	vmrun stop t
	TZ=Europe/Paris run -0 --separate-stderr vmrun resume t -- sh -ec '
		cat /etc/machine-id; date -d @0 +%Z; echo "$GREETING"
		cat /proc/sys/fs/inotify/max_user_watches /proc/sys/net/bridge/bridge-nf-call-iptables
		stat -c "%U %G %a" /run/test
		echo shown >/tmp/a.txt; chmod +x /tmp/a.txt; /tmp/a.txt
		sudo losetup --find' </dev/null
	assert_equal "${lines[*]}" "$machine_id JST hello there 7777 0 agent adm 2750 shown /dev/loop0"
}
