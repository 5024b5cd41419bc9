# A new Debian with nothing but git and sudo, and an ordinary user in it. It comes after the helpers.
# shellcheck disable=SC2154 # the helpers set variables

ROOT_TIMEOUT_S=7200

# make_root SUITE
make_root() {
	((EUID == 0)) || fail 'only root can make a root in which others have sudo and subordinate ids'
	root=$BATS_TEST_TMPDIR/$1
	home=$root/home/newcomer
	"$BATS_TEST_DIRNAME/fresh-root" make "$root" "$1"
	in_root 'git config --global user.name Newcomer; git config --global user.email new@example.com'
}

# in_root SCRIPT
in_root() {
	timeout "$ROOT_TIMEOUT_S" "$BATS_TEST_DIRNAME/fresh-root" enter "$root" "$1"
}

# Gives the user a clone of what is committed, as ~/vmrun.
clone_into_root() {
	git -c "safe.directory=$source_dir/.git" clone --quiet --no-local "$source_dir" "$home/vmrun"
	chroot "$root" chown -R newcomer: /home/newcomer
}

# Gives the user the default image, in the way that a machine without apt gets it.
copy_image_into_root() {
	local image

	image=$(vmrun image build)
	mkdir -p "$home/.local/share/vmrun/images"
	cp -r "$XDG_DATA_HOME/vmrun/images/$image" "$home/.local/share/vmrun/images"
	chroot "$root" chown -R newcomer: /home/newcomer
}
