#!/usr/bin/env bats
# What `image import` refuses before it starts libguestfs. tests/long/import.bats has the rest.

load helpers

# refuses FILE TEXT
refuses() {
	run -1 vmrun image import refused "$1"
	assert_contains "$output" "vmrun: cannot import $1: "
	assert_contains "$output" "$2"
	assert_silent find "$XDG_DATA_HOME/vmrun/images" -maxdepth 2 -name '*refused'
}

@test "import refuses shipped and malformed names" {
	for name in default python; do
		run -2 vmrun image import "$name" README
		assert_contains "$output" 'comes with vmrun'
	done
	run -2 vmrun image import ../up README
	run -2 vmrun image import README
}

@test "import refuses disks that lead to other files, and files of other kinds" {
	qemu-img create -q -f qcow2 base 1M
	qemu-img create -q -f qcow2 -F qcow2 -b base layered.tar
	qemu-img create -q -f qcow2 -o data_file=data split 1M
	qemu-img create -q -f vmdk other.qcow2 1M
	gzip -k base
	mkfifo pipe

	refuses layered.tar 'has a backing file'
	refuses split 'has an external data file'
	refuses other.qcow2 'qemu-img convert -f vmdk'
	refuses base.gz 'Decompress it first'
	refuses README 'it is not a qcow2 image'
	refuses pipe 'not a regular file'
	refuses missing 'No such file'
}

@test "import refuses a tarball that has no git, is cut short or leads out of its root" {
	mkdir -p root/usr/bin
	ln -s usr/bin root/bin
	cp /bin/sh root/usr/bin
	tar -C root -cf root.tar .
	for compress in gzip xz; do
		"$compress" <root.tar >packed
		refuses packed 'Install git first'
		truncate --size=-5000 packed
		refuses packed 'the archive is damaged'
	done
	tar -cf nested root
	refuses nested 'must be at the top'
	tar -P --transform=$'s,.*,../\e[2J,' -rf root.tar README
	refuses root.tar "../\\x1b[2J: its path has '..'"
}
