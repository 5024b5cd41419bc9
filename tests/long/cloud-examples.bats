#!/usr/bin/env bats
# Every example in Debian's cloud-init package is parsed, and none is run. The package comes from
# whichever mirror this machine's apt is set to use, and is unpacked, not installed.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	apt-get download cloud-init
	dpkg-deb --extract cloud-init_*.deb package
	mv package/usr/share/doc/cloud-init/examples .
	gunzip examples/*.gz
}

setup() {
	cd "$BATS_FILE_TMPDIR/examples" || return
}

teardown() { :; }

# plan FILE FILTER
plan() {
	"$build_dir/tests/long/print-plan" "$1" | jq --raw-output "$2"
}

# content FILE STEP
content() {
	plan "$1" ".steps[$2].content[0]" | base64 --decode
}

verdict() {
	local json
	if json=$("$build_dir/tests/long/print-plan" "$1" 2>&1); then
		jq --raw-output '.steps[0].key[0] // "native"' <<<"$json"
	else
		sed -E '1!d; s/^[^ ]* (user-data cannot start|[^:]*).*/refused: \1/' <<<"$json"
	fi
}

@test "each example is applied natively, or named by its key" {
	find . -type f -printf '%P\n' | LC_ALL=C sort | while read -r file; do
		echo "$file $(verdict "$file")"
	done >"$BATS_TEST_TMPDIR/verdicts"

	# Those refused by a key repeat it, or misspell package_update.
	diff -u - "$BATS_TEST_TMPDIR/verdicts" <<-'END'
		cloud-config-add-apt-repos.txt refused: apt
		cloud-config-ansible-controller.txt refused: packages_update
		cloud-config-ansible-managed.txt ssh_pwauth
		cloud-config-ansible-pull.txt refused: packages_update
		cloud-config-apt.txt apt_pipelining
		cloud-config-archive-launch-index.txt #cloud-config-archive
		cloud-config-archive.txt #cloud-config-archive
		cloud-config-boot-cmds.txt native
		cloud-config-ca-certs.txt native
		cloud-config-chef-oneiric.txt apt
		cloud-config-chef.txt apt
		cloud-config-datasources.txt datasource
		cloud-config-disk-setup.txt refused: disk_setup
		cloud-config-gluster.txt mounts
		cloud-config-install-packages.txt native
		cloud-config-launch-index.txt launch-index
		cloud-config-lxd.txt lxd
		cloud-config-mount-points.txt mounts
		cloud-config-ntp.txt ntp
		cloud-config-reporting.txt reporting
		cloud-config-run-cmds.txt native
		cloud-config-ssh-keys.txt ssh_authorized_keys
		cloud-config-update-apt.txt native
		cloud-config-update-packages.txt native
		cloud-config-user-groups.txt users.selinux_user
		cloud-config-wireguard.txt wireguard
		cloud-config-write-files.txt native
		cloud-config-yum-repo.txt yum_repos
		cloud-config.txt mounts
		include-once.txt #include-once
		include.txt #include
		kernel-cmdline.txt refused: user-data cannot start
		part-handler-v2.txt #part-handler
		part-handler.txt #part-handler
		plain-ignored.txt refused: user-data cannot start
		seed/README refused: user-data cannot start
		seed/meta-data refused: user-data cannot start
		seed/user-data native
		user-script.txt native
	END
}

@test "what is delegated reaches cloud-init as it was written" {
	local count=0
	for file in *.txt; do
		[[ $(verdict "$file") != @(native|refused*) ]] || continue
		assert_equal "$(content "$file" 0)" "$(cat "$file")"
		count=$((count + 1))
	done
	assert_equal "$count" 22
}

# The expected values are what cloud-init's own modules make of these files.
@test "the native examples mean what they do to cloud-init" {
	assert_equal "$(plan cloud-config-install-packages.txt '.packages | join(" ")')" \
		'pwgen pastebinit libpython2.7=2.7.3-0ubuntu3.1'
	assert_equal "$(plan cloud-config-write-files.txt '.steps[] | .path + .mode | join(" ")')" \
		"$(printf '%s\n' '/etc/sysconfig/selinux 0644' '/etc/sysconfig/samba 0644' \
			'/bin/arch 0555' '/usr/bin/hello 0755')"
	assert_equal "$(plan cloud-config-ca-certs.txt '.steps[0] | .remove_defaults[0], (.cert | length)')" \
		$'1\n2'
	assert_contains "$(content cloud-config-update-apt.txt 0)" 'apt-get --quiet update'
	content user-script.txt 0 | cmp - user-script.txt

	while read -r file step digest; do
		assert_equal "$file $step $(content "$file" "$step" | sha256sum | cut -c-16)" \
			"$file $step $digest"
	done <<-'END'
		cloud-config-boot-cmds.txt 0 0a0f3f26a3954d9c
		cloud-config-run-cmds.txt 0 ee7d07e51a0952da
		cloud-config-write-files.txt 0 2a36af45895d09ef
		cloud-config-write-files.txt 1 af284807ee84ccb2
		cloud-config-write-files.txt 2 7c2519a097e6e3c6
		cloud-config-write-files.txt 3 d05557c2592a0b2f
		seed/user-data 0 82f041d820c2d74d
	END
}
