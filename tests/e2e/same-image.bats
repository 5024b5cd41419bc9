#!/usr/bin/env bats
# A task's work is tried on that task's image: by `run --from`, and by the command that pick suggests.
# shellcheck disable=SC2016,SC2154 # the guest's shell expands these; `run` sets variables

load helpers
load images

# Recipes that only set variables need no VM to build.
@test "--from and pick's advice keep a task's image, with its agent's layer only once" {
	use_own_images
	echo 'env: {TOOLS: own}' >../tools.yaml
	mkdir -p "$HOME/.config/vmrun/agents"
	echo '{image: {env: {HELPER: here}}, interactive: [sh]}' >"$HOME/.config/vmrun/agents/helper.yaml"
	echo 'agent: helper' >"$HOME/.config/vmrun/config.yaml"
	run_vm --name t --image ../tools.yaml -- touch file </dev/null
	layers=$(count_layers)
	rm ../tools.yaml

	run -0 --separate-stderr run_vm --name heir --from t -- sh -c 'echo $TOOLS $HELPER; ls file' </dev/null
	assert_equal "${lines[*]}" 'own here file'
	run -0 --separate-stderr run_vm --from t --image default --agent none --rm -- sh -c 'echo "[$TOOLS]"' </dev/null
	assert_equal "$output" '[]'

	run -0 --separate-stderr vmrun pick heir --branch picked --all -m Picked
	read -ra advice <<<"$(sed -n 's/.*: vmrun run \(.*\) CMD$/\1/p' <<<"$stderr")"
	run -0 --separate-stderr run_vm "${advice[@]}" sh -c 'echo $TOOLS $HELPER; ls file' </dev/null
	assert_equal "${lines[*]}" 'own here file'
	assert_equal "$(count_layers)" "$layers"

	vmrun discard --force t heir
	rm -rf "$images"/layer-*
	run -125 run_vm --from t -- true
	assert_contains "$output" 'Name an image with --image'
}
