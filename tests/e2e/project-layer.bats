# A project's layer and its setup. tests/long/project-layer.bats has the rest.
# shellcheck disable=SC2016,SC2154 # the guest expands its scripts, and bats sets $stderr

load helpers
load images
load project-layer

@test "setup runs once, what it made is no work, and nothing of one task reaches the next" {
	use_own_images
	git tag elsewhere "$(git commit-tree -m 'Not in the base' 'HEAD^{tree}')"
	commit_file other "$(git rev-parse elsewhere)"
	commit_file lock 1
	commit_file .gitignore node_modules
	use_setup '{inputs: [lock], run: ["mkdir node_modules; date +%N >node_modules/built",
  "echo $(whoami) $(ls /shares) $(cat README) ${TOKEN-} $(git tag; git cat-file -t $(cat other)) | tee ~/tool generated >>lock"]}'
	first=$(git rev-parse HEAD)
	echo uncommitted >README

	run -0 --separate-stderr run_vm --name a --dirty --env TOKEN=secret -- sh -ec '
		cat node_modules/built; echo task | tee node_modules/built ~/tool ~/note >/dev/null'
	assert_contains "$stderr" 'setup, 2 of 2: echo'
	built=$output

	git checkout -q README
	commit_file source 2
	run -0 --separate-stderr run_vm --name b -- sh -ec '
		cat node_modules/built ~/tool README source; ls ~; git status -s'
	assert_equal "$output" "$(printf '%s\n' "$built" 'agent read me' 'read me' 2 repo tool \
		' M lock' '?? generated')"
	assert_lacks stderr setup
	assert_equal "$(bare for-each-ref --format='%(objectname)' refs/heads/b)" "$(git rev-parse HEAD)"
	assert_equal "$(layer_commits)" "$first"

	vmrun discard --force --purge a
	vmrun gc
	vmrun image prune
	assert_equal "$(layer_commits)" "$first"
	vmrun discard --purge b
	vmrun gc
	assert_silent layer_commits
	assert_no_build_left
	assert_nothing_left
}
