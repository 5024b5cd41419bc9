#!/usr/bin/env bats
# The installed manual, and the .deb unpacked in another place. ../long/fresh.bats installs it anew.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load helpers

# The anchors of a page's headings, spelt as GitHub does.
anchors_in() {
	sed -En '/^```/,/^```/d; s/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n-'
}

# Follows every link in the pages under the current folder, and names the first that is broken.
check_links() {
	local page path anchor target

	while read -r page; do
		while IFS='#' read -r path anchor; do
			target=${page%/*}/${path:-${page##*/}}
			[[ -f $target ]] || fail "$page: there is no $path" || return
			[[ -z $anchor ]] || grep -qxF -- "$anchor" <(anchors_in "$target") ||
				fail "$page: $target has no heading $anchor" || return
		done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
	done < <(find . -name '*.md')
}

@test "in the installed manual, every link leads to a file and a heading, and the README lists each page" {
	[[ -e $build_dir/cmake_install.cmake ]] || skip "$build_dir is not a build"
	cmake --install "$build_dir" --component manual --prefix "$BATS_TEST_TMPDIR/prefix"
	cd "$BATS_TEST_TMPDIR/prefix/share/doc/vmrun"
	check_links
	for page in docs/*.md; do
		assert_contains "$(<README.md)" "]($page) |"
	done

	echo '[source](../../bootstrap)' >docs/dev/broken.md
	run -1 check_links
	assert_contains "$output" 'there is no ../../bootstrap'
	echo '[heading](../install.md#nowhere)' >docs/dev/broken.md
	run -1 check_links
	assert_contains "$output" 'has no heading nowhere'
}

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
