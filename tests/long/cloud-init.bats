#!/usr/bin/env bats
# Holds the guest program against Debian's real cloud-init, in the same image, which the first run
# builds from this machine's apt mirror.
# shellcheck disable=SC2154 # the helpers and `run` set variables
# shellcheck disable=SC2016 # the guest's shell expands these

load ../e2e/helpers

# shellcheck disable=SC2034 # for the helpers
vm_timeout_s=3600

packages='packages: [cloud-init, tzdata]'

# It changes nothing, but only the real cloud-init knows it.
foreign_key='apt_pipelining: os'

certificate() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /dev/null \
		-subj "/CN=$1" 2>/dev/null | sed 's/^/      /'
}

rich_user_data() {
	cat <<EOF
#cloud-config
$packages
ca_certs:
  remove_defaults: true
  trusted:
    - |
$(certificate one)
    - |
$(certificate two)
write_files:
  - {path: /srv/t/deep/er/plain, content: "caf\u00e9\n"}
  - {path: /srv/t/zipped, encoding: gz+b64, content: $(printf 'a\0b' | gzip | base64 -w0)}
  - {path: /srv/t/binary, content: !!binary AP8K, permissions: 0600, owner: "daemon"}
  - {path: /srv/t/empty, permissions: "0444", owner: ":adm"}
  - {path: /srv/t/setuid, permissions: "4755"}
  - {path: /srv/t/order, content: "write_files\n", append: true}
  - {path: /srv/t/order, content: "deferred\n", append: true, defer: true}
  - {path: /home/agent/.config/t/x, owner: "agent:agent"}
  - {path: /home/alice/notes/n, owner: "alice:devs", permissions: "0660", defer: true}
EOF
	cat <<'EOF'
hostname: box
timezone: Asia/Tokyo
groups:
  - devs: [agent, alice]
  - ops
users:
  - default
  - name: alice
    gecos: Alice O'Neil
    groups: ops, fresh
    shell: /bin/bash
    uid: 2001
    sudo: ["ALL=(ALL) NOPASSWD:/bin/ls", "ALL=(daemon) ALL"]
    hashed_passwd: $6$salt$hash
    lock_passwd: false
    ssh_authorized_keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGFsaWNl alice@example]
  - name: bob
    primary_group: team
    groups: [users]
    homedir: /srv/t/bob
    passwd: $6$salt$other
    expiredate: "2099-01-01"
    inactive: "5"
    sudo: ALL=(ALL) ALL
  - {name: service, system: true}
  - {name: guest, no_create_home: true, no_user_group: true}
bootcmd:
  - mkdir -p /srv/t
  - echo "bootcmd $(id -un) $PWD $(umask) $INSTANCE_ID $(grep -c alice /etc/passwd)" >>/srv/t/order
runcmd:
  - cd /srv/t
  - "false"
  - [sh, -c, 'echo "$0 $1" >>order', runcmd, "it's $HOME"]
  - echo "last $(hostname) $(date +%Z) $(id -u alice) $VMRUN_REFUSALS" >>order
EOF
}

# The first line of cloud-init's sudoers file has its version and the time.
survey='
	find /srv/t /home/alice /home/agent/.config /etc/sudoers.d /etc/ssl/certs /etc/localtime \
		/usr/local/share/ca-certificates /etc/ca-certificates.conf /etc/timezone /etc/hostname \
		-printf "%p %y %u:%g %m %l\n" | sort
	find /srv/t /home/alice /usr/local/share/ca-certificates /etc/ssl/certs -type f | sort | xargs sha1sum
	ls /home
	cat /etc/passwd /etc/group /etc/hostname /etc/hosts /etc/timezone
	grep -v "^#" /etc/ca-certificates.conf
	cut -d: -f1,2,4- /etc/shadow
	sed 1d /etc/sudoers.d/90-cloud-init-users
	hostname
	cat /srv/t/order'

# launch NAME: leaves what its first and second boots looked like in NAME.first and NAME.second.
launch() {
	local out=$BATS_TEST_TMPDIR/$1

	run_vm --name "$1" --memory 1G --disk 8G --user-data "$out.yaml" -- \
		sudo sh -ec "$survey; ls /var/lib/cloud/instances >&2 || true" \
		</dev/null >"$out.first" 2>"$out.errors" || fail "$(cat "$out.errors")"
	vmrun resume "$1" -- sudo sh -ec "$survey" </dev/null >"$out.second"
}

@test "our guest and the real cloud-init leave the same files, owners, modes and order" {
	local ours=$BATS_TEST_TMPDIR/ours real=$BATS_TEST_TMPDIR/real

	rich_user_data >"$ours.yaml"
	cat "$ours.yaml" - <<<"$foreign_key" >"$real.yaml"
	launch ours
	launch real

	# Only cloud-init makes a folder for the instance.
	assert_equal "$(tail -n 1 "$real.errors")" vmrun
	assert_contains "$(<"$ours.errors")" "cannot access '/var/lib/cloud/instances'"
	diff -u "$real.first" "$ours.first"
	diff -u "$real.second" "$ours.second"
	assert_equal "$(tail -n 7 "$ours.second")" "box
bootcmd root / 0022 vmrun 0
write_files
deferred
runcmd it's \$HOME
last box JST 2001 /run/vmrun/refusals
bootcmd root / 0022 vmrun 1"
}

@test "the real cloud-init reads only its seed, and takes agent as the default user" {
	cat >"$BATS_TEST_TMPDIR/user-data" <<EOF
#cloud-config
$packages
ssh_authorized_keys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGFnZW50 me]
EOF
	run -0 run_vm --name t --memory 1G --disk 8G --user-data "$BATS_TEST_TMPDIR/user-data" -- \
		sh -ec 'cat ~/.ssh/authorized_keys; ls /home; hostname
			sudo grep -o "Looking for data source in: [^]]*]" /var/log/cloud-init.log | uniq' </dev/null
	assert_contains "$output" " me
agent
t
Looking for data source in: ['NoCloud']"
	assert_equal "$(task_field t '.blocked | length')" 0
}

@test "a failure in the real cloud-init ends the launch, with its output" {
	cat >"$BATS_TEST_TMPDIR/user-data" <<EOF
#cloud-config
$packages
$foreign_key
bootcmd: ['echo "\$((6 * 7)) went wrong"; exit 1']
EOF
	run ! run_vm --memory 1G --disk 8G --user-data "$BATS_TEST_TMPDIR/user-data" -- true </dev/null
	assert_contains "$output" "cloud-init's init stage exited with status 1"
	assert_contains "$output" '42 went wrong'
	assert_nothing_left
}
