# For suites about a project's layer.

# use_setup YAML: makes it the project's setup, in a trusted file that git ignores.
use_setup() {
	echo "setup: $1" >.vmrun.yaml
	echo .vmrun.yaml >.git/info/exclude
	vmrun trust --yes >/dev/null 2>&1
}

# commit_file PATH TEXT
commit_file() {
	echo "$2" >"$1"
	git add "$1"
	git commit -qm "Change $1"
}

# The commit of each listed layer, a line each.
layer_commits() {
	vmrun image ls --json | jq -r '.[].commit // empty'
}
