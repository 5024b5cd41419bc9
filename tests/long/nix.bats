#!/usr/bin/env bats
# The environments nix and direnv, with the real tools. The host's Nix has a store of the test's own.
# shellcheck disable=SC2016,SC2154 # the guest expands its scripts, and bats sets $stderr

load ../e2e/helpers
load ../e2e/examples
load ../e2e/images
load ../e2e/mirror
load ../e2e/project-layer
load ../e2e/standby
load ../e2e/upstream
load model
load nix

# Long enough for an emulated guest to install Nix, or an agent.
vm_timeout_s=1800
size=(--memory 1G --disk 8G)

vmrun() {
	with_nix timeout --foreground --kill-after=10 "$vm_timeout_s" vmrun "$@"
}

teardown() {
	end_all_tasks
	((${#helper_pids[@]} == 0)) || kill "${helper_pids[@]}"
	chmod -R u+w "$nix_dir"
}

# prepare [OPTION...]: the tools are installed once, in the shared store, and linked into our own.
prepare() {
	local shared=$XDG_DATA_HOME/vmrun/images id

	nix_dir=$BATS_TEST_TMPDIR/nix
	echo 'packages: [direnv, nix-bin]' >../tools.yaml
	run_vm "${size[@]}" --name tools --image ../tools.yaml "$@" -- true
	id=$(task_field tools .image)
	vmrun discard --purge tools
	use_own_images
	while [[ $id == layer-* ]]; do
		cp -al "$shared/$id" "$images" 2>/dev/null || cp -af "$shared/$id" "$images"
		id=$(jq -r .parent "$shared/$id/image.json")
	done
}

commit_all() {
	git add . && git commit -qm 'Add an environment'
}

# launch [OPTION...] -- COMMAND...
launch() {
	run_vm "${size[@]}" "$@"
}

@test "what the host has built runs with no host allowed, and nothing else of its store is there" {
	prepare
	write_flake
	commit_all
	echo 'uncommitted secret' >README
	enter_on_host
	git checkout -q README
	greet=$(echo "$nix_dir"/nix/store/*-greet) greet=${greet#"$nix_dir"}
	greeting=$(with_nix "$greet/bin/greet")
	copy=$(dirname "$(grep -l 'uncommitted secret' "$nix_dir"/nix/store/*/README)")
	echo 'of another project' >../other
	other=$(with_nix nix-store --add ../other)
	with_nix nix-store --realise "$other" --add-root ../other-root

	run -0 --separate-stderr launch --name t --environment nix -- sh -ec '
		greet | tee greeting; echo "$HOOKED"; cat "$GREET/id_rsa"; bash -lc greet
		nix-store --verify-path "$GREET"
		test -e "/run/vmrun/host$GREET"
		for path; do test ! -e "$path"; test ! -e "/run/vmrun/host$path"; done
		test "$(ls /run/vmrun/host/nix/store | wc -l)" = 3
		nix-store --add greeting >~/added
		git add greeting; git commit -qm Greet; git push -q' sh "$other" "${copy#"$nix_dir"}"
	assert_equal "$output" "$greeting"$'\nyes\nnamed like a secret\n'"$greeting"
	assert_contains "$stderr" "building the environment 'nix'"
	assert_equal "$(bare show t/work:greeting)" "$greeting"
	assert_silent find "$nix_dir/nix/store" -name '*-greeting'

	run -0 --separate-stderr launch --rm --from t -- greet
	assert_equal "$output" "$greeting"
	assert_lacks stderr building

	# A standby VM serves only launches that see the same mounts.
	run -0 --separate-stderr with_nix timeout "$vm_timeout_s" sh -ec '
		vmrun standby 1 "$@" >&2; vmrun run --name s "$@" -- greet' \
		sh --accel "${VMRUN_TEST_ACCEL:-tcg}" "${size[@]}" --environment nix
	assert_equal "$output" "$greeting"
	was_claimed s
	vmrun standby 0

	# The user's own roots go, and the task's stay.
	rm -r .direnv
	with_nix nix-store --gc
	vmrun resume --detach t -- sleep infinity </dev/null
	assert_equal "$(in_task t 'greet; nix-store --add README >/dev/null')" "$greeting"
	assert_equal "$(vmrun fork t --name f -- sh -c 'greet; cat "$(cat ~/added)"' </dev/null)" \
		"$greeting"$'\n'"$greeting"
	vmrun stop t
	assert_equal "$(task_field t .error)" null
	vmrun discard --force --purge t s f
	vmrun gc
	with_nix nix-store --gc
	[[ ! -e $nix_dir$greet && -e $nix_dir$other ]]
}

@test "use flake gets its packages from a cache, once that is allowed" {
	prepare
	write_flake
	printf '%s\n' 'has nix_direnv_version || source_url https://nix-direnv.example.com sha256-' \
		nix_direnv_manual_reload 'use flake' 'export OWN=yes' >.envrc
	commit_all
	enter_on_host
	greeting=$(with_nix sh -c '/nix/store/*-greet/bin/greet')

	# A committed link is no root of the user's, even where one was.
	git add -f .direnv && git commit -qm 'Add links'
	run -125 launch --rm --environment direnv -- true
	assert_contains "$output" '| error:'
	assert_contains "$output" 'allow: ["cache.nixos.org"]'
	assert_silent find "$images" -maxdepth 1 -name 'project-*'
	assert_no_build_left

	serve_mirror
	with_nix nix-store --generate-binary-cache-key test ../key ../key.pub
	with_nix sh -c 'nix copy --to "$0" /nix/store/*-greet' \
		"file://$mirror/files/private?compression=none&secret-key=$PWD/../key"
	echo "machine 127.0.0.1 login me password $password" >"$nix_dir/etc/netrc"
	printf '%s\n' "substituters = $url/private" "trusted-public-keys = $(<../key.pub)" \
		>>"$nix_dir/etc/nix.conf"
	yaml_example environments 1 >.vmrun.yaml
	vmrun trust --yes
	run -0 --separate-stderr launch --name t -- sh -ec 'greet; echo "$OWN $HOOKED"; mktemp >&2'
	assert_equal "$output" "$greeting"$'\nyes yes'
	assert_contains "$(<"$mirror/requests")" '.nar Basic'
	assert_equal "$(task_field t '.allow | length')" 0
}

@test ".envrc runs only in a VM, from the user's commit, and again when an input changes" {
	prepare
	run -125 launch --environment direnv -- true
	assert_contains "$output" "needs a committed .envrc"

	mkdir bin ../host
	echo 'host secret' >../host/secret
	printf '#!/bin/sh\necho "tool $FLAVOUR"\n' >bin/tool
	chmod +x bin/tool
	echo 'export FLAVOUR=one' >flavour.sh
	cat >.envrc <<-END
		PATH_add bin
		source ./flavour.sh
		export READ="[\$(cat $BATS_TEST_TMPDIR/host/secret /shares/project/README)\${HOSTS_OWN-}]"
		export LINES_TWO=\$'a\nb'
		unset LANG
		sudo mkdir -p $BATS_TEST_TMPDIR/host
		sudo touch $BATS_TEST_TMPDIR/host/written
	END
	commit_all
	assert_contains "$(launch --rm -- true 2>&1)" 'this project has a .envrc'
	assert_silent launch --rm -- sh -c 'true' 2>../said
	assert_silent sed -n /envrc/p ../said

	before=$(snapshot ../host)
	echo '{environment: direnv, setup: {run: tool >~/by-setup}}' >.vmrun.yaml
	echo .vmrun.yaml >.git/info/exclude
	vmrun trust --yes
	printf '#!/bin/sh\necho "$FLAVOUR" >/by-user-data\n' >../user-data
	echo 'export FLAVOUR=uncommitted' >flavour.sh
	HOSTS_OWN=x start_task t "${size[@]}" --dirty --user-data ../user-data --env GIVEN=1 2>../said
	assert_contains "$(<../said)" "has not seen this task's flavour.sh"
	assert_equal "$(in_task t 'tool; cat ~/by-setup /by-user-data; echo "$READ $LINES_TWO ${LANG-none} $GIVEN"')" \
		$'tool one\ntool one\none\n[] a\nb none 1'
	in_task t "test -e $BATS_TEST_TMPDIR/host/written; tool >made; git add made; git commit -qm Made; git push -q"
	assert_equal "$(bare show t/work:made)" 'tool one'
	assert_equal "$(snapshot ../host)" "$before"
	vmrun stop t

	git checkout -q flavour.sh
	commit_file README other
	run -0 launch --rm --env FLAVOUR=given -- tool
	assert_contains "$output" 'tool given'
	assert_lacks output building
	commit_file flavour.sh 'export FLAVOUR=two'
	assert_equal "$(launch --rm -- tool)" 'tool two'

	commit_file flavour.sh 'export FLAVOUR=$(curl -s https://flavours.example.com)'
	run -125 launch --rm -- tool
	assert_contains "$output" 'allow: ["flavours.example.com"]'
	commit_file flavour.sh 'use no_such_thing'
	run -125 launch --rm -- tool
	assert_contains "$output" 'use_no_such_thing: command not found'
	assert_no_build_left
}

@test "shell.nix, alone and by use nix, with the channel that a named root has" {
	prepare
	write_flake
	git rm -qf flake.nix flake.lock
	mkdir -p "$nix_dir/user-environment"
	cp -r "$nix_dir/tools" "$nix_dir/user-environment/nixpkgs"
	with_nix nix-store --add-root ../channels \
		--realise "$(with_nix nix-store --add "$nix_dir/user-environment")"
	echo '{ inNixShell ? false }: assert inNixShell; import ./tools.nix <nixpkgs>' >shell.nix
	echo 'use nix' >.envrc
	commit_all
	mkdir -p "$HOME/.config/vmrun"
	echo "nix-root: $BATS_TEST_TMPDIR/channels" >"$HOME/.config/vmrun/config.yaml"

	assert_contains "$(launch --rm --environment nix -- greet)" 'greeting '
	assert_contains "$(launch --rm --environment direnv -- sh -ec 'mktemp; echo "$GREET"')" -greet
}

@test "Codex runs a project's tests in its Nix shell" {
	serve_model
	prepare --agent codex
	write_flake
	printf '#!/bin/sh -e\ngreet\necho "passed, hooked: $HOOKED"\n' >check
	chmod +x check
	commit_all
	enter_on_host

	launch --memory 2G --name t --environment nix --agent codex --prompt 'Run the tests with ./check' </dev/null
	assert_equal "$(bare show t/work:tested.txt)" \
		"$(with_nix sh -c '/nix/store/*-greet/bin/greet')"$'\npassed, hooked: yes'
}
