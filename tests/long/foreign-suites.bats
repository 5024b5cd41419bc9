#!/usr/bin/env bats
# The tests of libuv (C), CPython and Perl give the same results in a guest as in a Debian 13 on the
# host that has no network but loopback. They come from Debian's source packages.
# shellcheck disable=SC2154 # the helpers set variables

load ../e2e/helpers
load fresh

# shellcheck disable=SC2034 # for the helpers
vm_timeout_s=3600

suites=(libuv python perl)

download_sources() {
	in_root 'sudo sed -i "p; s/^deb /deb-src /" /etc/apt/sources.list
		sudo apt-get update
		sudo apt-get install --yes --no-install-recommends python3 netbase
		apt-get source --download-only libuv1 python3.13 perl'
}

# unpack SOURCE FOLDER [TAR_OPTION...]
unpack() {
	mkdir -p "$2"
	tar --extract --file "$home/$1"_*.orig.tar.?z --directory "$2" --wildcards "${@:3}"
}

# Leaves ../suites.tar, with one build of libuv's tests for both sides.
pack_suites() {
	local dir=$BATS_TEST_TMPDIR/suites build=$BATS_TEST_TMPDIR/libuv-build

	unpack libuv1 "$dir/libuv" --strip-components=1
	cmake -S "$dir/libuv" -B "$build" -G Ninja -DBUILD_TESTING=ON
	ninja -C "$build" uv_run_tests_a
	cp "$build/uv_run_tests_a" "$dir/libuv"
	unpack python3.13 "$dir/python" --strip-components=2 '*/Lib/test'
	unpack perl "$dir/perl" --strip-components=1 --no-wildcards-match-slash '*/t/*.pl' \
		'*/cpan/Socket' '*/cpan/IO-Socket-IP' '*/dist/IO' '*/ext/POSIX'
	cp "$BATS_TEST_DIRNAME/foreign-suites/run" "$dir"
	tar --create --file ../suites.tar --directory "$dir" .
}

first_cpu() {
	sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status
}

# On one CPU, as the guest is, since a test of affinity skips itself there.
run_on_host() {
	cp ../suites.tar "$home"
	: >"$root/etc/resolv.conf"
	printf '%s\n' '127.0.0.1 localhost' '::1 localhost' "127.0.1.1 $HOSTNAME" >"$root/etc/hosts"
	taskset --cpu-list "$(first_cpu)" unshare --net sh -ec 'ip link set lo up; exec "$@"' - \
		timeout "$vm_timeout_s" "$BATS_TEST_DIRNAME/fresh-root" enter "$root" \
		"mkdir suites; cd suites; tar xf ../suites.tar; LANG=C.UTF-8 ./run ${suites[*]}"
}

# In a dot folder, which vmrun does not save.
run_in_guest() {
	echo 'packages: [python3]' >../python3.yaml
	start_task t --image ../python3.yaml --memory 2G --disk 8G
	vmrun exec t -- sh -ec 'mkdir ~/.suites; tar x -C ~/.suites' <../suites.tar
	in_task t "cd ~/.suites; ./run ${suites[*]}"
}

@test "three projects' tests give the same results in a guest as on Debian 13" {
	local suite passed

	make_root trixie
	download_sources
	pack_suites
	run_on_host >../host
	run_in_guest >../guest
	diff ../host ../guest

	# Two runs that broke in the same way would agree too.
	assert_silent sed -n '/ failed$/p' ../host
	for suite in "${suites[@]}"; do
		passed=$(grep -c "^$suite .* ok$" ../guest)
		echo "# $suite: $passed passed, $(grep -c "^$suite .* skipped$" ../guest) skipped" >&3
		((passed >= 400))
	done
}
