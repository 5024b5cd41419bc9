#!/usr/bin/env bats
# Images of every format that `image import` takes, made with standard tools, run the main job.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; the guest expands others

load ../e2e/helpers
load ../e2e/examples

vm_timeout_s=900

# A Debian that is not the default image: another user has uid 1000, and it has no modules.
setup_file() {
	export PATH=$build_dir/bin:$PATH:/usr/sbin
	export shared_data=${VMRUN_TEST_DATA:-$build_dir/test-data}
	export tree=$BATS_FILE_TMPDIR/tree
	local id

	id=$(XDG_DATA_HOME=$shared_data vmrun image build)
	# Imports go into a store of this file's own.
	export VMRUN_TEST_DATA=$BATS_FILE_TMPDIR/data
	mkdir -p "$VMRUN_TEST_DATA/vmrun/images" "$tree"
	cp -a --sparse=always "$shared_data/vmrun/images/$id" "$VMRUN_TEST_DATA/vmrun/images"
	export images=$VMRUN_TEST_DATA/vmrun/images
	as_root make_tree "$images/$id/root"
}

# Owners, modes and attributes are fakeroot's, so that an ordinary user can set them.
as_root() {
	touch "$BATS_FILE_TMPDIR/owners"
	fakeroot -i "$BATS_FILE_TMPDIR/owners" -s "$BATS_FILE_TMPDIR/owners" \
		bash -ec "$(declare -f "$1" add_capability); \"\$@\"" - "$@"
}

make_tree() {
	debugfs -R "rdump / $tree" "$1" 2>/dev/null
	cd "$tree" || return
	rm -r usr/lib/modules home/agent shares etc/sudoers.d/agent lost+found
	# Emulated, each file takes its time.
	rm -rf usr/share/{doc,perl*,terminfo,zoneinfo,nano} usr/lib/*/{perl*,gconv,libapt*,libdb*} \
		usr/lib/git-core/{git-http-*,git-daemon,git-imap-send,git-sh*,scalar} usr/bin/{perl*,scalar} \
		var/{cache,lib}/*
	sed -i 's/^agent:/node:/' etc/passwd etc/group etc/shadow etc/gshadow
	chmod 4755 usr/bin/sudo
	chmod 1777 tmp
	mkdir -p opt/kept
	echo content >opt/kept/file
	ln opt/kept/file opt/kept/twin
	echo >opt/kept/$'caf\xc3\xa9 \xff'
	chown 33:44 opt/kept/file
	chmod 6751 opt/kept/file
	cp usr/bin/cat opt/kept/cat
}

# fakeroot forgets attributes between runs.
add_capability() {
	setcap cap_dac_read_search+ep "$tree/opt/kept/cat"
}

make_tarball() {
	add_capability
	tar -C "$tree" --numeric-owner --xattrs --xattrs-include='*' -cf "$@" .
}

timed_import() {
	local start=$SECONDS

	vmrun image import "$@"
	echo "# imported $1 in $((SECONDS - start)) s" >&3
}

# What every import keeps and adds.
common_checks='
	test "$(id -un):$(id -u):$(id -gn):$HOME" = agent:1000:agent:/home/agent
	test "$(id -u node):$(sudo id -u)" = 1000:0
	test "$(stat -c %u:%g:%a:%h /opt/kept/twin)" = 33:44:6751:2
	test -e "$(printf "/opt/kept/caf\303\251 \377")"
	test -d /shares
	sudo modprobe overlay
	test "$(df --output=size -m / | tail -n 1)" -gt 1800
'
capability_check='/opt/kept/cat /etc/shadow >/dev/null'

# main_job IMAGE CHECKS
main_job() {
	run_vm --name t --image "$1" -- sh -exc "$common_checks $2
		echo $1 >x && git add x && git commit -m x && git push" </dev/null
	vmrun fetch t
	assert_equal "$(git show vmrun/t/work:x)" "$1"
	vmrun discard t
}

add_layer() {
	tar -C "$1" --owner=0 --group=0 -cf "$1.tar" "${@:2}"
	umoci raw add-layer --image ../oci:v1 "$1.tar"
}

# Leaves an OCI layout in ../oci.
make_container() {
	umoci init --layout ../oci
	umoci new --image ../oci:v1
	as_root make_tarball ../base.tar
	umoci raw add-layer --image ../oci:v1 ../base.tar

	mkdir -p ../two/opt/{opaque/sub,gone/sub} ../two/bin
	touch ../two/opt/{opaque/old,opaque/sub/old,gone/sub/old,becomes-folder}
	echo linked >../two/opt/first
	ln ../two/opt/first ../two/opt/second
	# Through the base's symlink, bin -> usr/bin.
	install /dev/stdin ../two/bin/greet <<<$'#!/bin/sh\necho "$GREETING"'
	add_layer ../two --sort=name opt bin/greet

	mkdir -p ../three/opt/{opaque,becomes-folder}
	touch ../three/opt/{opaque/new,opaque/.wh..wh..opq,.wh.gone,.wh.first}
	add_layer ../three opt
	umoci config --image ../oci:v1 --os linux --architecture amd64 \
		--config.env 'GREETING=hello there' --config.env HOME=/root \
		--config.env PATH=/opt/tools:/usr/sbin:/bin
}

container_checks='
	test "$(greet)" = "hello there"
	test "$PATH" = /home/agent/.local/bin:/opt/tools:/usr/sbin:/bin
	test "$(ls -A /opt | xargs)" = "becomes-folder kept opaque second"
	test "$(ls -A /opt/opaque):$(cat /opt/second)" = new:linked
	test -d /opt/becomes-folder
'

@test "an OCI archive of several layers" {
	make_container
	tar -C ../oci -cf ../image .
	timed_import oci ../image
	main_job oci "$container_checks $capability_check"
}

@test "a compressed docker archive of several layers" {
	make_container
	skopeo --insecure-policy --tmpdir .. copy -q oci:../oci:v1 docker-archive:../image.tar:test:v1
	gzip -1 ../image.tar
	timed_import docker ../image.tar.gz
	main_job docker "$container_checks $capability_check"
}

@test "the example of the docs, with skopeo in Docker's place" {
	make_container
	skopeo --insecure-policy --tmpdir .. copy -q oci:../oci:v1 docker-archive:../image.tar:my-toolchain:latest
	use_example_settings
	run_example images 2 's|^docker save [^ ]*|cat ../image.tar|'
	assert_contains "$(vmrun image ls | grep '^toolchain ')" 'task project'
}

# An EFI partition, /boot, the root and /srv, in that order.
make_disk() {
	add_capability
	mkdir -p boot srv
	echo kernel >boot/vmlinuz
	echo served >srv/file
	printf '%s\n' 'LABEL=root / ext4 defaults 0 1' 'LABEL=boot /boot ext4 defaults 0 2' \
		'LABEL=EFI /boot/efi vfat defaults 0 2' 'LABEL=srv /srv ext4 defaults 0 2' \
		>"$tree/etc/fstab"
	truncate --size=600M disk
	printf '%s\n' label:gpt 1M,15M,U 16M,16M,L 32M,512M,L 544M,16M,L | sfdisk -q disk
	mkfs.vfat -F 16 -s 1 -n EFI --offset 2048 disk 15360
	mke2fs -qF -t ext4 -L boot -E offset=$((16 << 20)) -d boot disk 16M
	mke2fs -qF -t ext4 -L root -E offset=$((32 << 20)) -d "$tree" disk 512M
	mke2fs -qF -t ext4 -L srv -E offset=$((544 << 20)) -d srv disk 16M
	qemu-img convert -f raw -O qcow2 disk cloud.img
}

@test "a partitioned qcow2 image" {
	local sum

	(cd .. && as_root make_disk)
	sum=$(sha1sum <../cloud.img)
	timed_import cloud ../cloud.img
	assert_equal "$(sha1sum <../cloud.img)" "$sum"
	main_job cloud "$capability_check"'
		test "$(cat /srv/file):$(ls -A /boot):$(cat /etc/fstab)" = served::'
}

@test "a root tarball, whose name a later import takes over for new tasks only" {
	as_root make_tarball ../root.tar
	zstd -q ../root.tar
	timed_import plain ../root.tar.zst
	main_job plain "$capability_check"

	run_vm --name old --image plain -- true </dev/null
	touch .wh.only-a-name
	tar -rf ../root.tar .wh.only-a-name
	vmrun image import plain ../root.tar
	run_vm --rm --image plain -- test -e /.wh.only-a-name </dev/null
	vmrun resume old -- test ! -e /.wh.only-a-name </dev/null
}

@test "an import that is interrupted, or refused in the appliance, leaves nothing" {
	local before pid processes process

	before=$(ls -A "$images")
	as_root make_tarball ../root.tar
	"$build_dir/bin/vmrun" image import cut ../root.tar 2>../progress 3>&- &
	pid=$!
	helper_pids+=("$pid")
	eventually 600 grep -q 'copying files' ../progress
	processes=$(descendants "$pid")
	kill -TERM "$pid"
	wait "$pid" || assert_equal $? 143
	for process in $processes; do
		is_gone "$process"
	done
	assert_equal "$(ls -A "$images")" "$before"

	qemu-img create -q -f qcow2 ../blank 1G
	run -1 vmrun image import blank ../blank
	assert_contains "$output" 'finds no Linux system'
	assert_equal "$(ls -A "$images")" "$before"
}
