#!/usr/bin/env bats
# What takes images to their limits: the deepest chain, a step's time, and a full disk.
# shellcheck disable=SC2154 # the helpers and `run` set variables

load ../e2e/helpers
load ../e2e/images

# deepen NAME COUNT: puts that many empty layers on the image, which would take minutes to build.
deepen() {
	local id parent dir i

	id=$(image_field "$1" .id)
	for ((i = 0; i < $2; i++)); do
		parent=$id id=layer-filler-$i dir=$images/layer-filler-$i
		mkdir "$dir"
		qemu-img create -q -f qcow2 -u -b /no/such/file -F raw "$dir/layer.qcow2" 2G
		jq --arg parent "$parent" --argjson bytes "$(stat -c %s "$dir/layer.qcow2")" \
			'.parent = $parent | .bytes["layer.qcow2"] = $bytes' \
			"$images/$parent/image.json" >"$dir/image.json"
	done
	ln -sfn "../$id" "$images/.names/$1"
}

@test "a task on the deepest chain runs and is rescued both ways, whatever the headers say" {
	use_own_images
	printf '%s\n' 'disk: 2G' 'run: [echo low >/home/agent/low]' >../low.yaml
	printf '%s\n' 'disk: 2G' 'from: low' 'run: [echo high >/home/agent/high]' >../high.yaml
	printf '%s\n' 'from: high' 'run: [ls]' >../over.yaml
	build_image ../low.yaml
	deepen low 30
	build_image ../high.yaml
	run -1 build_image ../over.yaml
	assert_contains "$output" '33 layers, and the limit is 32'

	start_task t --image high
	assert_equal "$(in_task t 'cat ../low ../high; echo work >loose; sync')" $'low\nhigh'
	kill -KILL "$(task_field t .pids.qemu)"
	run -125 vmrun wait t
	vmrun rescue t
	assert_equal "$(bare show t/latest:loose)" work
	vmrun rescue --tar ../home.tar t
	assert_equal "$(tar -xOf ../home.tar agent/{low,high,repo/loose} | sort)" $'high\nlow\nwork'
}

@test "a step that runs out of time or of room says so, and leaves nothing" {
	use_own_images
	echo 'run: [echo begun; yes >/dev/null]' >../slow.yaml
	VMRUN_STEP_TIMEOUT=10s run -1 build_image ../slow.yaml
	assert_contains "$output" '| begun'
	assert_contains "$output" 'it took more than 10s'

	printf '%s\n' 'disk: 1G' 'run: [fallocate -l 2G /large]' >../large.yaml
	run -1 build_image ../large.yaml
	assert_contains "$output" "'disk:' can ask for more"
	assert_equal "$(count_layers)" 0
	assert_no_build_left
}
