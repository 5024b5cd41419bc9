# The repositories and folders that the rows work on.

FILES_PER_FOLDER=100

# make_repo DIR FILES COMMITS: the first commit adds the files, and each later one changes the first.
make_repo() {
	git init --quiet --initial-branch=main "$1"
	awk -v files="$2" -v commits="$3" -v per_folder="$FILES_PER_FOLDER" 'BEGIN {
		for (c = 0; c < commits; c++) {
			printf "commit refs/heads/main\ncommitter Bench <bench@example.com> %d +0000\n", 1e9 + c
			printf "data <<END\nCommit %d\nEND\n", c
			for (f = 0; f < (c ? 1 : files); f++) {
				printf "M 644 inline src/%d/file%d.c\n", f / per_folder, f
				printf "data <<END\nint value_%d = %d;\nEND\n", f, c
			}
		}
	}' | git -C "$1" fast-import --quiet
	git -C "$1" reset --quiet --hard
}

# make_tree DIR FILES BYTES_EACH
make_tree() {
	seq -f "${1//%/%%}/%.0f" 0 $((($2 - 1) / FILES_PER_FOLDER)) | xargs -d '\n' mkdir -p
	(cd "$1" && awk -v files="$2" -v bytes="$3" -v per_folder="$FILES_PER_FOLDER" 'BEGIN {
		while (length(text) < bytes)
			text = text "x"
		for (f = 0; f < files; f++) {
			path = sprintf("%d/file%d", f / per_folder, f)
			printf "%s", text >path
			close(path)
		}
	}')
}

# commit MESSAGE: all that is in the current folder.
commit() {
	git add .
	git -c user.name=Bench -c user.email=bench@example.com commit --quiet --message "$1"
	git repack -dq
}
