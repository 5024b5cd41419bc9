#!/usr/bin/env bats
# The .deb, unpacked in another place. ../long/fresh.bats installs it in a new Debian.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load helpers

@test "the package has its dependencies and its manual, needs nothing of the build, and runs a task" {
	[[ -e $build_dir/CPackConfig.cmake ]] || skip "$build_dir is not a build"
	cpack --config "$build_dir/CPackConfig.cmake" -B ../package -D CPACK_DEBIAN_COMPRESSION_TYPE=gzip
	deb=$(echo ../package/vmrun_*_amd64.deb)
	depends=$(dpkg-deb --field "$deb" Depends | tr , '\n' | sed -E 's/\([^)]*\)//g; s/ //g')
	for package in $(grep -o '^[a-z][^ ]*' "$source_dir/scripts/packages/run") libc6 libvirt0; do
		grep -qxF "$package" <<<"$depends" || fail "it does not depend on $package"
	done
	assert_equal "$(dpkg-deb --contents "$deb" | awk '{ print $1, $2 }' | sort -u | xargs)" \
		'-rw-r--r-- root/root -rwxr-xr-x root/root drwxr-xr-x root/root'

	dpkg-deb --extract "$deb" "../un packed"
	prefix=$(realpath "../un packed/usr")
	assert_equal "$(cd "$prefix" && find libexec share/{man,bash-completion,zsh,fish} | sort)" \
		"$(cd "$build_dir" && find libexec share/{man,bash-completion,zsh,fish} | sort)"
	run -1 grep -rlF -e "$build_dir" -e "$source_dir/" "$prefix"

	PATH=$prefix/bin:$PATH
	run_vm --name t -- sh -c 'echo hi >file && git add file && git commit -qm Hi && git push -q' </dev/null
	vmrun pick t --branch mine --all -m Mine
	assert_equal "$(git show mine:file)" hi
}
