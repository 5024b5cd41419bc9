#!/usr/bin/env bats
# Recipes become layers in real VMs, tasks boot on them, and nothing in use can be removed.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; guests expand their own

load helpers
load images
load upstream

answer() {
	while read -r line && [[ $line != $'\r' ]]; do :; done
	printf 'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 7\r\n\r\nserved\n'
}

@test "a recipe is built once, in layers; a task runs on it, is rescued, and keeps it from removal" {
	local other id

	use_own_images
	unset {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
	serve web
	export SSL_CERT_FILE=$BATS_TEST_TMPDIR/web/cert
	head -c 1M /dev/urandom >../blob
	cat >../tools.yaml <<-EOF
		disk: 2G
		env: {GREETING: "it's here", LEVEL: image, PATH: "/opt/tools:/usr/bin:/bin"}
		files:
		  - {path: /opt/blob, source: blob}
		allow: ["127.0.0.1:$port"]
		run:
		  - |
		    echo "\$(id -un) \$PWD \$GREETING" >/opt/made
		    curl -fsS -x 127.0.0.1:3128 https://127.0.0.1:$port/ >>/opt/made
		    head -c 32M /dev/zero | tee /opt/scrap >/dev/null; sync; rm /opt/scrap
	EOF

	# Of two builds at once, only one runs each step.
	build_image ../tools.yaml >../other.id 2>../other.log 3>&- &
	other=$!
	run -0 --separate-stderr build_image ../tools.yaml
	id=$output
	wait "$other"
	assert_equal "$(<../other.id)" "$id"
	assert_equal "$(grep -c 'building tools, step' <<<"$stderr"$'\n'"$(<../other.log)")" 2
	assert_equal "$(count_layers)" 2
	(($(image_field tools .bytes) < 16 << 20))
	run -1 grep -rqF "$(sed -n 2p "$SSL_CERT_FILE")" "$images"/layer-*
	assert_no_build_left
	run -0 build_image ../tools.yaml
	assert_equal "$output" "$id"

	# A new last step is the only one to run, and its failure is explained.
	cp ../tools.yaml ../broken.yaml
	cat >>../broken.yaml <<-'EOF'
		  - printf 'last \033[1mwords\n'; curl -fsS http://unlisted.test/
	EOF
	run -1 build_image ../broken.yaml
	assert_lacks output 'step 2 of 3'
	assert_contains "$output" '| last \x1b[1mwords'
	assert_contains "$output" 'cannot build the image broken: step 3 of 3 (run: printf'
	assert_contains "$output" 'failed with status 22'
	assert_contains "$output" 'allow: ["unlisted.test"]'
	assert_equal "$(count_layers)" 2
	assert_no_build_left

	printf '%s\n' 'from: tools' 'env: {EXTRA: more}' >../top.yaml
	build_image ../top.yaml
	run -125 run_vm --image top --disk 1G -- true
	assert_contains "$output" '--disk must be at least 2048M'
	echo 'run: "true"' >../unbuilt.yaml
	run -125 run_vm --image ../unbuilt.yaml -- true
	assert_contains "$output" 'it needs a disk of at least 8'
	assert_lacks output 'step 1'
	printf '%s\n' '#!/bin/sh' 'echo "user-data $LEVEL" >>/opt/made' >../user-data
	start_task t --image top --env LEVEL=task --user-data ../user-data
	assert_equal "$(in_task t 'cat /opt/made; echo "$GREETING $LEVEL $EXTRA"; sha1sum </opt/blob
		bash -lc "echo \$PATH"; echo work >loose; sync')" "root / it's here
served
user-data image
it's here task more
$(sha1sum <../blob)
/home/agent/.local/bin:/opt/tools:/usr/bin:/bin"
	assert_equal "$(image_field tools '"\(.tasks) \(.images)"')" '["t"] ["top"]'
	assert_contains "$(vmrun image ls)" 'task t; images tools, top'

	kill -KILL "$(task_field t .pids.qemu)"
	run -125 vmrun wait t
	run -1 vmrun image rm top
	assert_contains "$output" 'used by task t'
	vmrun rescue t
	assert_equal "$(bare show t/latest:loose)" work
	vmrun discard t
	run -1 vmrun image rm tools
	assert_contains "$output" 'used by image top'
	vmrun image rm top tools
	assert_equal "$(count_layers)" 0
	assert_equal "$(vmrun image ls --json | jq -c 'map(.names)')" '[["default"]]'
}

@test "services are ready in order before user-data, at every boot; a failure shows their last lines" {
	use_own_images
	cat >../low.yaml <<-'EOF'
		services:
		  db: {run: "false", ready: "false"}
		  web:
		    run: cat /run/db >>/opt/started; echo web >>/opt/started; touch /run/web
		    ready: test -e /run/web
	EOF
	cat >../top.yaml <<-'EOF'
		from: ./low.yaml
		env: {WORD: up}
		services:
		  db:
		    run: |
		      [ ! -e /opt/broken ] || { echo 'no such table'; exit 3; }
		      echo "db $WORD" | tee /run/db
		      exec sleep infinity
		    ready: test -s /run/db
	EOF
	printf '%s\n' '#!/bin/sh' 'echo user-data >>/opt/started; touch /opt/broken' >../user-data

	run -0 --separate-stderr run_vm --name t --image ../top.yaml --user-data ../user-data -- \
		sh -c 'cat /opt/started; pgrep -cx sleep'
	assert_equal "$output" $'db up\nweb\nuser-data\n1'

	# The work on a disk stays within reach.
	run -0 vmrun resume t -- echo resumed
	assert_contains "$output" 'warning: the service db did not start: it exited with status 3'
	assert_contains "$output" 'no such table'
	assert_contains "$output" resumed
	vmrun discard --purge t

	run -125 run_vm --image ../low.yaml -- echo started
	assert_contains "$output" 'the service db did not start: it exited with status 1'
	assert_nothing_left
}

has_build_vm() {
	[[ $(find "$images" -path '*/.stage-*' -name disk.qcow2) ]]
}

has_no_build_vm() {
	[[ -z $(build_supervisors) ]]
}

@test "a build is no task, holds its base, and leaves no VM or disk when it is killed" {
	local builder

	use_own_images
	echo 'run: [sleep 300]' >../slow.yaml
	"$build_dir/bin/vmrun" image build --accel tcg ../slow.yaml 2>/dev/null 3>&- &
	builder=$!
	helper_pids+=("$builder")
	eventually 60 has_build_vm
	assert_equal "$(vmrun ls --all --json)" '[]'
	run -1 vmrun image rm default
	assert_contains "$output" 'a build is using it'
	assert_equal "$(vmrun gc --json)" '[]'

	kill -KILL "$builder"
	eventually 60 has_no_build_vm
	assert_silent find "$images" -name '*.qcow2'
	vmrun gc
	assert_no_build_left
}

@test "what cannot be built is refused before any VM boots" {
	use_own_images
	echo 'from: ./b.yaml' >a.yaml
	echo 'from: ./a.yaml' >b.yaml
	run -1 build_image a.yaml
	assert_contains "$output" "circle: $PWD/a.yaml -> $PWD/b.yaml -> $PWD/a.yaml"
	echo 'from: pyhton' >a.yaml
	run -1 build_image a.yaml
	assert_contains "$output" "Did you mean 'python'?"
	echo 'from: a' >a.yaml
	run -1 build_image a.yaml
	assert_contains "$output" 'cannot be built from itself'
	echo 'run: [ls]' >node.yaml
	run -1 build_image node.yaml
	assert_contains "$output" "another name, with 'name:'"
	echo 'env: {A: b}' >0.yaml
	for i in {1..16}; do echo "from: ./$((i - 1)).yaml" >"$i.yaml"; done
	run -1 build_image 16.yaml
	assert_contains "$output" 'more than 16 recipes'

	# Each fault is in the top recipe, and the one below it is not built first.
	seq -f '- echo %g' 20 | sed '1i run:' >low.yaml
	sed '1i from: ./low.yaml' low.yaml >a.yaml
	run -1 build_image a.yaml
	assert_contains "$output" 'would have 40 layers'
	printf '%s\n' 'from: ./low.yaml' 'allow: ["a b"]' >a.yaml
	run -1 build_image a.yaml
	assert_contains "$output" 'a.yaml:2'
	printf '%s\n' 'from: ./low.yaml' 'npm: [tool]' >a.yaml
	npm_config_registry=file:///none run -1 build_image a.yaml
	assert_contains "$output" 'cannot tell what @npm stands for'
	npm_config_registry=file:///none run -125 run_vm --image low.yaml --disk 8G --allow @npm -- true
	assert_contains "$output" 'cannot tell what @npm stands for'
	printf '%s\n' 'name: b' 'from: ./0.yaml' >a.yaml
	echo 'from: b' >0.yaml
	run -1 build_image a.yaml
	assert_contains "$output" 'cannot be built from itself'

	run -2 vmrun image rm
	assert_contains "$output" 'Usage: vmrun image rm NAME|ID...'
	run -2 vmrun image ls --accel tcg
	run -1 vmrun image rm nothing
	assert_equal "$(count_layers)" 0
}
