#!/usr/bin/env bats
# The shipped recipes and every kind of step, with this machine's own apt and npm mirrors. The images
# stay in the test data, so only the first run builds them.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; the guest expands scripts

load ../e2e/helpers
load ../e2e/examples

vm_timeout_s=1800

# on_image IMAGE [OPTION...] SCRIPT
on_image() {
	run_vm --rm --disk 8G --memory 1G --image "${@:1:$#-1}" -- sh -ec "${*: -1}" </dev/null
}

build() {
	local start=$SECONDS

	vmrun image build "$1"
	echo "# built $1 in $((SECONDS - start)) s" >&3
}

commit_all() {
	git add .
	git commit -qm 'Add a project'
}

@test "node: npm install works with @npm, and fails without" {
	echo '{"name": "demo", "dependencies": {"ms": "2.1.3"}}' >package.json
	commit_all
	build node

	run -1 on_image node 'npm install --no-audit || ! cat "$VMRUN_REFUSALS"'
	assert_contains "$output" 'access denied'
	assert_contains "$output" 'vmrun allow '

	run -0 --separate-stderr on_image node --allow @npm 'npm install --no-audit >&2
		node -p "[parseInt(process.versions.node) >= 24, require(\"ms\")(\"2s\")].join()"'
	assert_equal "$output" true,2000
}

@test "c: a task builds and tests a CMake project, and a second launch builds no image" {
	cat >CMakeLists.txt <<-'END'
		cmake_minimum_required(VERSION 3.25)
		project(demo C)
		enable_testing()
		add_executable(answer answer.c)
		add_test(NAME answer COMMAND answer)
		set_tests_properties(answer PROPERTIES PASS_REGULAR_EXPRESSION "^42")
	END
	printf '%s\n' '#include <stdio.h>' 'int main(void) { printf("%d\n", 6 * 7); }' >answer.c
	commit_all
	build c
	images=$(ls "$XDG_DATA_HOME/vmrun/images")

	run -0 on_image c 'cmake -G Ninja -B /tmp/b && cmake --build /tmp/b && ctest --test-dir /tmp/b'
	assert_contains "$output" '100% tests passed, 0 tests failed out of 1'

	run -0 on_image c 'for tool in c++ make pkg-config gdb; do $tool --version >/dev/null; done
		sudo find /var/lib/apt/lists /var/cache/apt /var/tmp -type f -size +0; [ ! -e /usr/sbin/policy-rc.d ]'
	assert_empty output
	assert_equal "$(ls "$XDG_DATA_HOME/vmrun/images")" "$images"
}

@test "python: a task makes a virtual environment" {
	build python
	run -0 on_image python 'python -m venv /tmp/venv && /tmp/venv/bin/pip --version'
	assert_contains "$output" 'from /tmp/venv/'
}

@test "npm programs keep their own Node, and files land with their owners and modes" {
	mkdir -p image/tree/sub
	printf '#!/bin/sh\necho tool\n' >image/tree/sub/tool
	chmod 700 image/tree/sub/tool
	ln -s sub/tool image/tree/.link
	cat >image/all.yaml <<-'END'
		npm: [semver@7.6.3]
		files:
		  - {path: /usr/local/bin/node, content: "#!/bin/sh\necho old node\n", mode: 755}
		  - {path: ~/.config/a b/rc, content: "", mode: 600}
		  - {path: /lib, source: tree, owner: "agent:adm"}
		run: /lib/.link >/etc/ran
	END
	commit_all
	build image/all.yaml

	run -0 on_image image/all.yaml 'semver --increment 1.2.3; node; cat /etc/ran; cd
		stat -c "%n %U:%G %a" .config ".config/a b/rc" /lib /usr/lib /lib/sub/tool /usr/local/bin/node
		sudo find /root /var/tmp / -maxdepth 1 -name "*vmrun-*" -o -name .npm'
	assert_equal "$output" '1.2.4
old node
tool
.config agent:agent 755
.config/a b/rc agent:agent 600
/lib root:root 777
/usr/lib root:root 755
/lib/sub/tool agent:adm 755
/usr/local/bin/node root:root 755'
	vmrun image rm all
}

@test "a step that cannot work says why" {
	printf '%s\n' 'run: rm /usr/bin/apt-get' >no-apt.yaml
	printf '%s\n' 'from: no-apt.yaml' 'packages: jq' >packages.yaml
	printf '%s\n' 'from: no-apt.yaml' 'npm: semver' >npm.yaml
	printf '%s\n' 'files: [{path: /etc, content: text}]' >folder.yaml
	printf '%s\n' 'files: [{path: /a, content: text, owner: nobody-here}]' >owner.yaml

	run -1 vmrun image build packages.yaml
	assert_contains "$output" "'packages' needs apt, which this image lacks"
	run -1 vmrun image build npm.yaml
	assert_contains "$output" "needs an image with apt"
	run -1 vmrun image build folder.yaml
	assert_contains "$output" '/etc is a folder in the image'
	run -1 vmrun image build owner.yaml
	assert_contains "$output" nobody-here
}

@test "the example of the docs" {
	use_example_settings
	echo 'run: [touch /opt/tool]' >tools.yaml
	run -0 run_example images 1
	assert_contains "$output" $'\ntools '
	run -0 vmrun image ls
	assert_lacks output tools
}
