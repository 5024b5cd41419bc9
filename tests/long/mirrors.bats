#!/usr/bin/env bats
# Real package tools install from a mirror that this test serves, each with only its own group allowed.
# Debian 13's tools are unpacked on the host and shared, since installing them in an emulated guest is
# slow. They stay in the test data.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; the guest expands scripts

load ../e2e/helpers
load ../e2e/images
load ../e2e/upstream
load ../e2e/mirror

vm_timeout_s=1800

unpack_tools() {
	tools=$XDG_DATA_HOME/tools
	[[ ! -e $tools ]] || return 0
	rm -rf "$tools.new"
	"$BATS_TEST_DIRNAME/fresh-root" unpack "$tools.new" trixie python3-pip,cargo,golang-go,maven,npm,ruby-bundler
	mv "$tools.new" "$tools"
}

# zip_to FILE: of the folder `work`, which is then removed. Go refuses a zip that lists folders.
zip_to() {
	mkdir -p "${1%/*}"
	(cd work && find . -type f -printf '%P\0' | xargs -0 perl -MIO::Compress::Zip=zip -e 'zip \@ARGV, "-"' >"$1")
	rm -rf work
}

publish_for_pip() {
	put work/greet.py <<<'WORD = "hello from pip"'
	put work/greet-1.0.dist-info/METADATA <<<$'Metadata-Version: 2.1\nName: greet\nVersion: 1.0'
	put work/greet-1.0.dist-info/WHEEL <<<$'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any'
	put work/greet-1.0.dist-info/RECORD </dev/null
	zip_to "$private/pypi/packages/greet-1.0-py3-none-any.whl"
	put "$private/pypi/simple/greet/index.html" <<<"<a href=\"$named/pypi/packages/greet-1.0-py3-none-any.whl\">greet</a>"
	put "$HOME/.config/pip/pip.conf" <<<$'[global]\n'"index-url = https://me:$password@${named#*//}/pypi/simple"
}

# Its crates lie outside the index's path.
publish_for_cargo() {
	local crate=$private/crates/greet/1.0.0/download

	put greet-1.0.0/Cargo.toml <<<$'[package]\nname = "greet"\nversion = "1.0.0"'
	put greet-1.0.0/src/lib.rs <<<'pub const WORD: &str = "hello from cargo";'
	tar -cz greet-1.0.0 | put "$crate"
	put "$private/cargo/config.json" <<<"{\"dl\": \"$named/crates\", \"auth-required\": true}"
	jq -cn --arg sum "$(sha256sum <"$crate" | cut -c-64)" \
		'{name: "greet", vers: "1.0.0", deps: [], features: {}, yanked: false, cksum: $sum}' |
		put "$private/cargo/gr/ee/greet"
	put "$HOME/.cargo/config.toml" <<-EOF
		source.crates-io.replace-with = "own"
		registries.own.index = "sparse+$named/cargo/"
	EOF
	put "$HOME/.cargo/credentials.toml" <<<"registries.own.token = 'Basic $basic'"
}

# This one wants no login, and is named by its loopback address.
publish_for_go() {
	local versions=$mirror/files/go/example.test/greet/@v

	put work/example.test/greet@v1.0.0/greet.go <<<$'package greet\nconst Word = "hello from go"'
	echo 'module example.test/greet' | tee work/example.test/greet@v1.0.0/go.mod | put "$versions/v1.0.0.mod"
	put "$versions/v1.0.0.info" <<<'{"Version": "v1.0.0"}'
	put "$versions/list" <<<v1.0.0
	zip_to "$versions/v1.0.0.zip"
	put "$HOME/.config/go/env" <<<"GOPROXY=$url/go"$'\nGOSUMDB=off'
}

publish_for_maven() {
	local stem=$private/maven/test/greet/1.0/greet-1.0 file

	put work/word.txt <<<'hello from mvn'
	zip_to "$stem.jar"
	put "$stem.pom" <<<"<project><modelVersion>4.0.0</modelVersion>$(coordinates greet)</project>"
	for file in "$stem".{jar,pom}; do
		sha1sum <"$file" | cut -c-40 >"$file.sha1"
	done
	put "$HOME/.m2/settings.xml" <<-EOF
		<settings>
		<mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>$named/maven</url></mirror></mirrors>
		<servers><server><id>own</id><username>me</username><password>$password</password></server></servers>
		</settings>
	EOF
}

coordinates() {
	echo "<groupId>test</groupId><artifactId>$1</artifactId><version>1.0</version>"
}

publish_for_npm() {
	put package/package.json <<<'{"name": "@own/greet", "version": "1.0.0"}'
	put package/index.js <<<'console.log("hello from npm")'
	tar -cz package | put "$private/npm/greet-1.0.0.tgz"
	jq --arg url "$named/npm/greet-1.0.0.tgz" \
		'{name, "dist-tags": {latest: .version}, versions: {(.version): (. + {dist: {tarball: $url}})}}' \
		package/package.json | put "$private/npm/@own%2fgreet.json"
	# The default registry is the test's too, so that npm asks no other server for anything.
	put "$HOME/.npmrc" <<-EOF
		registry=$url/npm/
		@own:registry=$named/npm/
		${named#*:}/npm/:_auth=$basic
	EOF
}

# with_only GROUP SCRIPT: runs it in a new folder.
with_only() {
	vmrun allow t "$1"
	in_task t "mkdir -p ~/$1 && cd ~/$1 && $2"
	vmrun deny t "$1"
}

@test "pip, cargo, go, mvn and npm install from mirrors, and the guest never holds the login" {
	unpack_tools
	serve_mirror
	private=$mirror/files/private
	named=https://mirror.test:$port/private
	(cd "$BATS_TEST_TMPDIR" && for tool in pip cargo go maven npm; do "publish_for_$tool"; done)
	put "$HOME/.gemrc" <<<":sources: ['https://me:$password@${named#*//}/gems/']"

	with_mirrors_name start_task t --memory 1G --share "$tools" --allow @pypi
	in_task t 'sudo cp -a --update=none /shares/tools/etc/java-* /shares/tools/etc/maven /etc
		sudo mount -t overlay -o lowerdir=/usr:/shares/tools/usr tools /usr'

	run -0 in_task t 'pip install --disable-pip-version-check --target ~/pip greet
		cd ~/pip && python3 -c "import greet; print(greet.WORD)"'
	assert_contains "$output" 'hello from pip'
	vmrun deny t @pypi
	run -1 in_task t 'pip download --disable-pip-version-check --no-cache-dir --dest /tmp greet'

	run -0 with_only @cargo 'mkdir src && echo "pub use greet::WORD;" >src/lib.rs
		printf "[package]\nname = \"app\"\nedition = \"2021\"\n[dependencies]\ngreet = \"1\"\n" >Cargo.toml
		cargo check && cat Cargo.lock ~/.cargo/registry/src/*/greet-1.0.0/src/lib.rs'
	assert_contains "$output" 'hello from cargo'
	assert_contains "$output" 'source = "registry+https://github.com/rust-lang/crates.io-index"'

	# A command that was running before `allow` has no GOPROXY.
	run -0 with_only @go 'go mod init app && env -u GOPROXY -u GOSUMDB go get example.test/greet@v1.0.0
		cat ~/go/pkg/mod/example.test/greet@v1.0.0/greet.go'
	assert_contains "$output" 'hello from go'

	# An extension is the one kind of jar that Maven fetches with no plugin.
	run -0 with_only @maven "echo '<project><modelVersion>4.0.0</modelVersion>$(coordinates app)
		<build><extensions><extension>$(coordinates greet)</extension></extensions></build></project>' >pom.xml
		JAVA_HOME=/usr/lib/jvm/default-java /usr/share/maven/bin/mvn --batch-mode --strict-checksums validate
		cat ~/.m2/repository/test/greet/1.0/greet-1.0.jar | sha1sum"
	assert_contains "$output" "$(<"$private/maven/test/greet/1.0/greet-1.0.jar.sha1")"

	run -0 with_only @npm 'echo {} >package.json && npm install @own/greet && rm -r node_modules ~/.npm
		npm ci && node -r @own/greet -e 0 && cat package-lock.json'
	assert_contains "$output" 'hello from npm'
	assert_contains "$output" "\"resolved\": \"$named/npm/greet-1.0.0.tgz\""

	# The mirror has no gems, but both tools must ask it, with the login.
	with_only @gems '! gem fetch greet
		printf "source \"https://rubygems.org\"\ngem \"greet\"\n" >Gemfile && ! bundle lock; sync'
	assert_contains "$(<"$mirror/requests")" "GET /private/gems/specs.4.8.gz Basic $basic"
	assert_contains "$(<"$mirror/requests")" "GET /private/gems/versions Basic $basic"

	assert_holds_no_login t 'hello from pip'
}

@test "a step of an image's build downloads from a mirror that wants a login" {
	use_own_images
	serve_mirror
	put "$mirror/files/private/go/word" <<<'hello from the build'
	printf '%s\n' 'disk: 2G' 'allow: ["@go"]' 'run: [curl -fsS "$GOPROXY/word" >/word]' >../fetches.yaml
	GOPROXY=https://me:$password@127.0.0.1:$port/private/go build_image ../fetches.yaml
	run -0 run_vm --rm --image fetches -- cat /word
	assert_equal "$output" 'hello from the build'
	run -1 grep -rlF -e "$password" -e "$basic" "$images"/layer-*
}

# add_blob TYPE <CONTENT: prints its descriptor.
add_blob() {
	local blob=$BATS_TEST_TMPDIR/blob digest

	cat >"$blob"
	digest=sha256:$(sha256sum <"$blob" | cut -c-64)
	put "$app/blobs/$digest" <"$blob"
	echo "{\"mediaType\": \"application/vnd.oci.image.$1\", \"digest\": \"$digest\", \"size\": $(stat -c %s "$blob")}"
}

@test "dockerd pulls through a mirror that trades the login for a token, once @docker is allowed" {
	serve_mirror
	app=$mirror/files/v2/team/app
	layer=$(tar -c README | add_blob layer.v1.tar)
	config=$(jq '{architecture: "amd64", os: "linux", config: {Labels: {word: "hello from docker"}},
		rootfs: {type: "layers", diff_ids: [.digest]}}' <<<"$layer" | add_blob config.v1+json)
	put "$app/manifests/latest" <<<"{\"schemaVersion\": 2, \"config\": $config, \"layers\": [$layer],
		\"mediaType\": \"application/vnd.oci.image.manifest.v1+json\"}"
	cp "$app/manifests/"{latest,"sha256:$(sha256sum <"$app/manifests/latest" | cut -c-64)"}
	put "$mirror/files/v2/index.html" </dev/null
	put "$HOME/.config/docker/daemon.json" <<<"{\"registry-mirrors\": [\"https://mirror.test:$port\"]}"
	put "$HOME/.docker/config.json" <<<"{\"auths\": {\"mirror.test:$port\": {\"auth\": \"$basic\"}}}"

	vmrun image build docker
	with_mirrors_name start_task t --image docker --memory 1G --disk 8G
	in_task t 'sudo mkdir -p /etc/docker && echo {\"labels\": [\"own=kept\"]} | sudo tee /etc/docker/daemon.json'
	vmrun allow t @docker
	eventually 120 in_task t 'docker info | grep -q http://127.0.0.1:'
	assert_contains "$(in_task t 'docker info')" own=kept
	run -0 in_task t 'docker pull team/app && docker inspect team/app && sync'
	assert_contains "$output" 'hello from docker'
	assert_contains "$(<"$mirror/requests")" "scope=repository%3Ateam%2Fapp%3Apull Basic $basic"
	assert_holds_no_login t 'hello from docker'
}
