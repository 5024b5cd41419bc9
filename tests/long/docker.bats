#!/usr/bin/env bats
# The docker image, with a registry of the test's own. Its tasks are on a small internet that has no
# way out, so nothing can reach Docker Hub. The image stays in the test data.
# shellcheck disable=SC2154,SC2016 # the helpers and `run` set variables; guests expand their own

load ../e2e/helpers
load ../e2e/examples
load ../e2e/internet
load containers

vm_timeout_s=1800

hosts=(registry.test web.test build.test other.test)

setup_file() {
	make_images "$BATS_FILE_TMPDIR"
	make_certificate "$BATS_FILE_TMPDIR" "${hosts[@]}"
}

# The registry is the host's mirror of Docker Hub. It answers to each of the names, with a certificate that only the host is told to trust.
use_registry() {
	vmrun image build --accel "${VMRUN_TEST_ACCEL:-tcg}" docker
	make_internet "$BATS_TEST_TMPDIR" "${hosts[@]}"
	helper_pids+=("$internet_pid")
	serve_registry "$BATS_FILE_TMPDIR"
	export SSL_CERT_FILE=$BATS_FILE_TMPDIR/cert
	mkdir -p "$HOME/.config/docker"
	echo '{"registry-mirrors": ["https://registry.test"]}' >"$HOME/.config/docker/daemon.json"
}

# A web application that counts its visits in PostgreSQL. Its build downloads a file.
write_application() {
	cat >Dockerfile <<-'END'
		FROM tools
		COPY visit /www/cgi-bin/
		RUN curl -fsS https://web.test/v2/_catalog >/www/built && ! curl -sS https://build.test/v2/
		CMD ["httpd", "-f", "-h", "/www"]
	END
	cat >visit <<-'END'
		#!/bin/sh
		printf 'Content-Type: text/plain\r\n\r\n'
		psql -qAt -h db -c 'create table if not exists visits (id serial)' \
			-c "insert into visits default values returning 'visit ' || id"
	END
	chmod +x visit
	cat >compose.yaml <<-'END'
		services:
		  app:
		    build: .
		    ports: ["8080:80"]
		    volumes: [".:/www/repo"]
		    restart: unless-stopped
		    mem_limit: 64m
		    depends_on: {db: {condition: service_healthy}}
		  db:
		    image: postgres
		    volumes: ["data:/data"]
		    restart: unless-stopped
		    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1], interval: 10s, retries: 100}
		volumes: {data: {}}
	END
	git add .
	git commit -qm 'Add the application'
}

ls_names() {
	[[ $(vmrun ls) == *"$1"* ]]
}

@test "Compose builds an application and runs it beside PostgreSQL, under the guest's rules" {
	local catalog='{"repositories":["library/postgres","library/tools"]}' url

	use_registry
	write_application
	on_internet start_task t --image docker --disk 8G --memory 1G \
		--allow @docker --allow web.test --allow 192.0.2.7
	in_task t 'docker compose up --wait'

	# The published port, from the guest and from the host.
	assert_equal "$(in_task t 'curl -fsS localhost:8080/cgi-bin/visit')" 'visit 1'
	"$build_dir/bin/vmrun" forward t 0:8080 >../url 3>&- &
	helper_pids+=($!)
	eventually 30 test -s ../url
	url=$(<../url)
	assert_equal "$(curl -fsS "${url%/}"/{cgi-bin/visit,built,repo/README})" "visit 2
$catalog
read me"

	# A container reaches and trusts what the guest does, and no more. So did the build.
	run -0 --separate-stderr in_task t 'docker exec repo-app-1 sh -ec "
		curl -fsS https://web.test/v2/_catalog
		! curl -sS https://other.test/v2/
		cat /sys/fs/cgroup/memory.max
		echo from a container >/www/repo/new"'
	assert_equal "$output" "$catalog"$'\n'$((64 << 20))
	eventually 30 ls_names other.test
	assert_equal "$(task_field t '[.blocked[].rule] | sort | join(" ")')" 'build.test other.test'
	vmrun allow t other.test
	assert_equal "$(in_task t 'docker run --rm --user 999 repo-app curl -fsS https://other.test/v2/')" '{}'

	# The built image keeps nothing of that trust.
	run -0 --separate-stderr in_task t 'docker image inspect --format "{{.Config.Env}}" repo-app
		sudo find "$(docker image inspect --format {{.GraphDriver.Data.UpperDir}} repo-app)" \
			-name built -o -name "*.pem"'
	assert_contains "${lines[1]}" /www/built
	assert_equal "${#lines[@]}" 2
	assert_lacks output ca.pem

	# The save takes what a container wrote in the clone, and not even a repository in a volume.
	in_task t 'sudo sh -ec "cd /var/lib/docker/volumes/repo_data/_data; git init -q r; touch r/file"'
	vmrun stop t
	assert_equal "$(task_field t '"\(.state) \(.save_error)"')" 'stopped null'
	assert_equal "$(bare diff --name-only t/latest "$(git rev-parse main)")" new
	assert_silent bare for-each-ref refs/heads/t/saved/

	# The disk was closed, and the containers come back with their data.
	run -0 --separate-stderr on_internet vmrun resume t -- sh -ec '
		docker ps --format {{.Names}} | sort
		until curl -fs localhost:8080/cgi-bin/visit | grep visit; do sleep 1; done
		! sudo dmesg | grep "EXT4.*recover"' </dev/null
	assert_equal "${lines[*]}" 'repo-app-1 repo-db-1 visit 3'
}

@test "the example of the docs: a recipe pulls an image, which an agent and user-data then have" {
	use_registry
	yaml_example images 3 | sed s/postgres:17/tools/ >../pulled.yaml
	mkdir -p "$HOME/.config/vmrun/agents"
	cat >"$HOME/.config/vmrun/agents/mine.yaml" <<-'END'
		image: {env: {WHO: agent}}
		interactive: [sh]
		unattended: [docker, run, --env, WHO, --volume, "kept:/kept", tools, sh, -c, "{prompt}"]
	END
	printf '%s\n' '#!/bin/sh' \
		'docker run --volume kept:/kept tools touch /kept/user-data' >../user-data

	run -0 --separate-stderr on_internet run_vm --rm --image ../pulled.yaml --disk 8G --memory 1G \
		--user-data ../user-data --agent mine --prompt 'echo $WHO; ls /kept' </dev/null
	assert_equal "${lines[*]}" 'agent user-data'
}
