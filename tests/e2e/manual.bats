#!/usr/bin/env bats
# --help, the man page and each shell's completion all say what the table of commands does.
# shellcheck disable=SC2154 # the helpers and `run` set variables
# shellcheck disable=SC2016 # for other shells

load helpers
load windows

teardown() {
	close_windows
	end_all_tasks
}

commands_in_help() {
	vmrun --help | sed -En '/^Commands:/,/^$/s/^  ([a-z-]+) .*/\1/p'
}

# Every command's options, as "COMMAND --OPTION". Those of `image` are its actions' together.
options_in_help() {
	local command

	for command in $(commands_in_help); do
		vmrun "$command" --help | sed -En "/^Options:/,\$s/^  (-., )?(--[a-z-]+).*/$command \2/p"
	done
}

manual() {
	MANWIDTH=1000 LC_ALL=C man --warnings --manpath "$build_dir/share/man" "$1"
}

# Each of these prints the words that its shell offers at the end of the line $1.
offers_of_bash() {
	bash -c 'compopt() { :; }; . "$1"; mapfile -t -d " " COMP_WORDS < <(printf "%s " "$2")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _vmrun vmrun "${COMP_WORDS[@]: -1}" ""; printf "%s\n" "${COMPREPLY[@]}"' \
		bash "$build_dir/share/bash-completion/completions/vmrun.bash" "$1"
}

offers_of_zsh() {
	zsh -fc '_describe() { print -rl -- ${whole%%:*} ${unfinished%%:*} }; compset() {}; _files() {}
		words=("${(@s/ /)2}"); CURRENT=$#words PREFIX=$words[-1]; complete() { . $1 }; complete $1' \
		zsh "$build_dir/share/zsh/site-functions/_vmrun" "$1"
}

offers_of_fish() {
	fish --no-config -c 'source $argv[1]; complete --do-complete $argv[2]' \
		"$build_dir/share/fish/vendor_completions.d/vmrun.fish" "$1" | cut -f1
}

# assert_offers LINE WORD...: in every shell.
assert_offers() {
	local shell

	for shell in bash zsh fish; do
		assert_equal "$shell: $("offers_of_$shell" "$1" | sort | xargs)" \
			"$shell: $(printf '%s\n' "${@:2}" | sort | xargs)"
	done
}

@test "the man page has each command with its options, and no others" {
	run --separate-stderr -0 manual vmrun
	assert_empty stderr
	assert_equal "$(sed -En 's/^   vmrun ([a-z-]+).*/\1/p' <<<"$output")" "$(commands_in_help)"
	assert_equal "$(awk '/^[A-Z]/ { command = "" } /^   vmrun / { command = $2 }
		command && /^       (-., )?--[a-z-]+( [^ ]+)?$/ { print command, ($1 ~ /,$/ ? $2 : $1) }' <<<"$output")" \
		"$(options_in_help | grep -v ' --help$')"
	run --separate-stderr -0 manual vmrun-settings
	assert_empty stderr
	assert_contains "$output" 'vmrun trust'
	assert_contains "$output" 'memory: SIZE'
	assert_contains "$output" 'push-size ('
}

@test "help fits a terminal" {
	for command in '' $(commands_in_help); do
		run -0 vmrun ${command:+"$command"} --help
		assert_silent awk 'length > 80' <<<"$output"
	done
}

@test "the docs name no command or option that help lacks, and leave no command out" {
	known=$(options_in_help)
	docs=$(cat "$source_dir"/README.md "$source_dir"/docs/{,dev/}*.md "$source_dir"/vmrun/cli/manual/*.scd)
	while read -r _ command rest; do
		assert_contains "$known" "$command --help"
		while read -r option; do
			grep -qxF "$command $option" <<<"$known" || fail "the docs have: $command $option"
		done < <(grep -oP '(^| )\K--[a-z-]+' <<<"${rest%% -- *}")
	done < <(grep -oP '(`\Kvmrun [a-z][^`]*(?=`)|^(\$ )?\Kvmrun [a-z]+ (--|-d )[^#&]*)' <<<"$docs")
	for command in $(commands_in_help); do
		grep -qE "(\`|vmrun )$command\b" <<<"$docs" || fail "the docs never mention $command"
	done
}

@test "every shell completes each command and option of help" {
	mapfile -t commands < <(commands_in_help)
	((${#commands[@]} > 20))
	assert_offers 'vmrun ' "${commands[@]}"
	known=$(options_in_help)
	for command in "${commands[@]}"; do
		mapfile -t options < <(sed -n "s/^$command //p" <<<"$known")
		assert_offers "vmrun $command --" "${options[@]}"
	done
	assert_offers 'vmrun image ' build import ls rm prune
	assert_offers 'vmrun image ls --' --json --help
	assert_offers 'vmrun run --accel ' auto kvm tcg
	assert_offers 'vmrun run --rm -- --'
}

@test "tasks, branches, shares, images, agents and secrets complete, and a guest's odd names do not" {
	mkdir -p ../notes "$HOME/.config/vmrun/agents"
	touch "$HOME/.config/vmrun/agents/cobol.yaml"
	echo 'secrets: {mine: {from-env: KEY, upstream: "https://api.example"}}' >"$HOME/.config/vmrun/config.yaml"
	start_task live --share ../notes
	in_task live 'git push -q origin work "work:refs/heads/w\$(reboot)" work:refs/heads/wide'
	run_vm --name li --rm -- touch file </dev/null

	assert_offers 'vmrun attach ' live
	assert_offers 'vmrun review --stat ' live
	assert_offers 'vmrun discard --purge li' li live
	assert_offers 'vmrun run --name x --from liv' live
	assert_offers 'vmrun pick live/w' live/work live/wide
	assert_offers 'vmrun unshare live ' notes project
	assert_offers 'vmrun show live '
	assert_offers 'vmrun run --agent co' codex cobol
	assert_offers 'vmrun run --secret ' mine
	assert_offers 'vmrun run --limit push' push-size=
	assert_offers 'vmrun run --image py' python

	export XDG_DATA_HOME=$BATS_TEST_TMPDIR/data
	mkdir -p "$XDG_DATA_HOME/vmrun/images/.names"
	ln -s ../layer-1-1 "$XDG_DATA_HOME/vmrun/images/.names/custom"
	assert_offers 'vmrun image rm ' custom
	assert_offers 'vmrun run --image cu' custom
}

lacks_on_screen() {
	! shows w "$1"
}

# completes TYPED RESULT: in the window w.
completes() {
	term send-keys -t w -l "$1"
	term send-keys -t w Tab
	await w "$2"
	term send-keys -t w C-u
	eventually "$patience_s" lacks_on_screen "$2"
}

@test "Tab works in each real shell, with quotes, equals signs and paths too" {
	mkdir -p subfolder a=b:c/inner "it's two/words" "$HOME/homely"
	touch subfile a=b:c/leaf
	share=$build_dir/share
	for start in "bash --norc|. '$share/bash-completion/completions/vmrun.bash'" \
		"zsh -f|bindkey -e; fpath+=('$share/zsh/site-functions'); autoload compinit; compinit -uD" \
		"fish --no-config|set fish_autosuggestion_enabled 0; source '$share/fish/vendor_completions.d/vmrun.fish'"; do
		open_window w 200 30
		enter w "${start%%|*}"
		enter w "${start#*|}; printf 're%s\n' ady"
		await w ready
		completes 'vmrun revi' 'vmrun review'
		completes "vmrun run --prompt 'use -- here' --ag" --agent
		completes "vmrun run --agent 'clau" claude
		completes 'vmrun ls > subfi' subfile
		completes 'vmrun run --accel=k' '--accel=kvm'
		completes 'vmrun run --share subf' '--share subfolder/'
		completes 'vmrun run --user-data=subfi' '--user-data=subfile'
		completes 'vmrun run --user-data a=b:c/le' c/leaf
		completes 'vmrun run --repo=a=b:c/in' c/inner/
		completes 'vmrun run --share docs=subf' docs=subfolder/
		completes 'vmrun run --share ./a=b:c/in' c/inner/
		completes 'vmrun run --share=docs=a=b:c/in' c/inner/
		completes "vmrun run --share it\\'s\\ two/wo" two/words/
		completes 'vmrun run --user-data=~/homel' /homely/
		completes 'vmrun run --limit=push' '--limit=push-size='
		close_window w
	done
}
