#!/usr/bin/env bats
# Agents' presets, with the project's recipe and user-data under them. The agent is a script.

load helpers

setup_preset() {
	mkdir -p "$HOME/.config/vmrun/agents"
	cat >"$HOME/.config/vmrun/agents/toy.yaml" <<-'EOF'
		description: Says what it was given
		image:
		  run:
		    - echo preset >>/etc/layers
		interactive: [sh, -c, 'echo "interactive $TOY_KEY"; cat /etc/layers /etc/boots']
		unattended:
		  - sh
		  - -c
		  - printf '<%s>\n' "$1" "$TOY_KEY" "$MODE $BOTH"; cat /etc/layers /etc/boots
		  - toy
		  - "{prompt}"
		allow: [docs.example]
		env: [MODE=toy, BOTH=preset]
		secret: [toy]
		secrets:
		  toy: {from-env: TOY_KEY, upstream: "https://127.0.0.1:1/v1", key-env: TOY_KEY}
	EOF
}

# refused TEXT [OPTION...]
refused() {
	run -125 run_vm "${@:2}" </dev/null
	assert_contains "$output" "$1"
}

@test "what can be refused is, before any image is built" {
	setup_preset
	export XDG_DATA_HOME=$BATS_TEST_TMPDIR/no-images
	unset TOY_KEY
	refused 'TOY_KEY is not set' --agent toy
	assert_contains "$output" --no-key
	export TOY_KEY=k-123
	refused 'stays on the host' --agent toy --env TOY_KEY
	ANTHROPIC_BASE_URL=https://127.0.0.1:1 refused '{anthropic: {upstream: URL}}' --agent claude
	refused 'OPENAI_BASE_URL names another host' --agent codex --env OPENAI_BASE_URL=https://127.0.0.1:1
	refused 'the known ones are: ' --agent tyo
	assert_contains "$output" toy
	refused 'a prompt needs an agent' --prompt hello
	refused 'only one of them' --agent toy --prompt hello -- true
	refused 'standard input: the prompt is empty' --agent toy --prompt-file -
	refused 'missing.yaml: No such file' --agent toy --image ./missing.yaml
	printf '#cloud-config\nruncmd: [\n' >../bad
	refused '../bad:' --agent toy --user-data ../bad

	echo 'run: ["true"]' >image.yaml
	echo 'image: ./image.yaml' >.vmrun.yaml
	refused "may not set 'image' to a recipe"
	run -0 vmrun trust --yes
	assert_contains "$output" "The recipe $(pwd -P)/image.yaml"
	echo 'run: ["false"]' >image.yaml
	refused 'image.yaml has changed since you trusted'

	[[ ! -e $XDG_DATA_HOME ]]
	assert_nothing_left
}

# shellcheck disable=SC2016 # text that no shell may expand
@test "an agent runs on the project's image and user-data, and resumes without its prompt" {
	setup_preset
	export TOY_KEY=k-123
	echo 'run: ["echo project >>/etc/layers"]' >image.yaml
	printf '%s\n' '#cloud-config' 'bootcmd: [echo boot >>/etc/boots]' \
		'runcmd: [cat /home/agent/repo/README >>/etc/boots]' >user-data
	printf '%s\n' 'image: ./image.yaml' 'user-data: user-data' 'agent: toy' >.vmrun.yaml
	vmrun trust --yes
	mkdir below && cd below

	run -0 --separate-stderr run_vm --name t --disk 32G --env BOTH=flag --prompt-file - \
		<<<$'\xef\xbb\xbf- $(one)\r\n- "two"\r'
	assert_equal "$output" "$(printf '%s\n' '< - $(one)' '- "two">' '<vmrun-placeholder>' \
		'<toy flag>' project preset boot 'read me')"
	assert_equal "$(task_field t '[.agent, .rules[], .secrets[]] | join(" ")')" 'toy +docs.example toy'
	[[ $(vmrun show t) =~ Agent\ +toy ]]

	# The task has its image already, so a change to the recipe does not concern it.
	echo '# changed' >>../image.yaml
	run -0 --separate-stderr vmrun resume t </dev/null
	assert_equal "$output" "$(printf '%s\n' 'interactive vmrun-placeholder' project preset boot \
		'read me' boot)"
}

# shellcheck disable=SC2016 # for the guest's shell
@test "with --no-key, a command gets the agent's hosts and no secret" {
	setup_preset
	sed -i '/^image:/,/layers$/d' "$HOME/.config/vmrun/agents/toy.yaml"
	unset TOY_KEY
	run -0 run_vm --name t --agent toy --no-key -- sh -c 'echo "$MODE ${TOY_KEY-unset}"' </dev/null
	assert_equal "$output" 'toy unset'
	assert_equal "$(task_field t '.rules + .secrets | join(" ")')" '+docs.example +127.0.0.1:1'
}

@test "user-data that fails shows its output, escaped, and leaves nothing" {
	printf '%s\n' '#!/bin/sh' 'printf "gave \033[2Jup\n"; exit 3' >../script
	refused 'gave \x1b[2Jup' --user-data ../script -- echo 'the command ran'
	assert_lacks output 'the command ran'
	assert_nothing_left
}
