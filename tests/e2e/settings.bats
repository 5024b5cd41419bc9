#!/usr/bin/env bats
# The settings files, trust in a project's, and hiding.

load helpers

user_settings() {
	mkdir -p "$HOME/.config/vmrun"
	cat >"$HOME/.config/vmrun/config.yaml"
}

# A launch whose settings are accepted stops at this variable, just short of a boot.
assert_accepted() {
	run -125 run_vm --env NO_SUCH_VARIABLE -- true
	assert_contains "$output" 'NO_SUCH_VARIABLE, which is not set'
}

# refused TEXT [OPTION...]
refused() {
	run -125 run_vm "${@:2}" -- true
	assert_contains "$output" "$1"
}

@test "both files and the flags take effect, and what is hidden stays so" {
	mkdir -p "$HOME/notes/deep" conf
	echo shown >"$HOME/notes/plain"
	touch "$HOME/notes/deep/a.private" conf/local.ini conf/kept.ini b.private
	user_settings <<-'EOF'
		memory: 1G
		timeout: 1h
		share: [~/notes]
		hide: ["*.private", "*.pack"]
		env: {USERS: one, BOTH: user}
	EOF
	printf '%s\n' 'hide: conf/local.ini' 'env: [BOTH=project]' >.vmrun.yaml
	vmrun trust --yes

	run -0 run_vm -d --name set --dirty --hide late -- sleep infinity </dev/null
	assert_contains "$output" 'left out as hidden (2): b.private, conf/local.ini'
	echo new >saving
	mv saving late

	# shellcheck disable=SC2016
	run -0 in_task set 'echo "$USERS $BOTH"; cat /shares/notes/plain; git show HEAD:README
		find /shares . -name .git -prune -o -type f -print | LC_ALL=C sort
		test ! -e /shares/project/late
		test ! -e /shares/notes/deep/a.private'
	assert_equal "$output" "$(printf '%s\n' 'one project' shown 'read me' ./.vmrun.yaml ./README \
		./conf/kept.ini /shares/notes/plain /shares/project/{.vmrun.yaml,README,conf/kept.ini})"
	assert_equal "$(jq .memory_bytes "$state_dir/tasks/set/task.json")" $((512 << 20))
}

@test "a project's file sets more than the harmless only while it is trusted" {
	printf '%s\n' 'cpus: 1' 'hide: [x]' 'image: default' >.vmrun.yaml
	assert_accepted

	echo 'allow: [docs.example]' >>.vmrun.yaml
	refused ".vmrun.yaml:4: this file is not trusted, so it may not set 'allow'"
	assert_contains "$output" 'vmrun trust'
	[[ ! -e $state_dir ]]

	run -0 vmrun trust --yes
	assert_contains "$output" 'Connect to docs.example'
	assert_accepted

	echo 'share: [~/]' >>.vmrun.yaml
	refused "has changed since you trusted it, so it may not set 'allow', 'share'"
	run -0 vmrun trust --yes --json
	assert_equal "$(jq -c '[.before, .settings.allow]' <<<"$output")" '["changed",["docs.example"]]'
	assert_accepted

	vmrun trust --revoke
	refused 'is not trusted'
}

@test "on a terminal, trust asks first" {
	echo 'env: [HOME]' >.vmrun.yaml
	run -1 script -qec 'vmrun trust' /dev/null <<<n
	assert_contains "$output" 'Read your own value of the variable HOME'
	refused 'is not trusted'
	run -0 script -qec 'vmrun trust' /dev/null <<<y
	assert_accepted
}

@test "with no terminal, trust only shows, whatever its input says" {
	echo 'env: [HOME]' >.vmrun.yaml
	for answer in n y ''; do
		run -1 vmrun trust <<<"$answer"
		assert_contains "$output" 'Read your own value of the variable HOME'
		assert_contains "$output" 'vmrun trust --yes'
	done
	run -1 --separate-stderr vmrun trust --json </dev/null
	assert_equal "$(jq -c '[.trusted, .settings.env]' <<<"$output")" '[false,["HOME"]]'
	refused 'is not trusted'

	vmrun trust --yes
	run -0 vmrun trust </dev/null
	assert_contains "$output" 'has not changed'
}

@test "a secret must be defined, and its key cannot be passed in" {
	refused "$HOME/.config/vmrun/config.yaml" --secret model
	user_settings <<<'secrets: {model: {from-env: MODEL_KEY, upstream: "https://api.example"}}'
	export MODEL_KEY=k-123
	refused 'stays on the host' --secret model --env MODEL_KEY
	refused 'stays on the host' --secret model --env "MODEL_KEY=$MODEL_KEY"
	assert_lacks output k-123
}
