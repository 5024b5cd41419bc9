# For tests of `vmrun ssh-config`. It comes after `load helpers`.
# shellcheck disable=SC2154 # the helpers set variables

# ssh finds ~/.ssh by the account and not by HOME, so these stand-ins name the test's own file.
use_own_ssh_config() {
	local program

	config=$HOME/.ssh/config
	mkdir -p "$HOME/.ssh" "$HOME/bin"
	for program in ssh scp sftp; do
		printf '#!/bin/sh\nexec timeout %s %s -F "%s" "$@"\n' "$vm_timeout_s" \
			"$(command -v "$program")" "$config" >"$HOME/bin/$program"
		chmod +x "$HOME/bin/$program"
	done
	PATH=$HOME/bin:$PATH
	unset SSH_AUTH_SOCK DISPLAY "${!LC_@}"
}

# What a user may have set for every host. Its last line is Debian's own.
forward_everything() {
	cat <<-END
		Host *
		    ForwardAgent yes
		    ForwardX11 yes
		    ForwardX11Trusted yes
		    RemoteForward 4000 $HOME/port.sock
		    RemoteForward /tmp/forwarded.sock $HOME/port.sock
		    RemoteForward 4001
		    SetEnv TOKEN=hunter2
		    SendEnv LANG LC_*
	END
}

share_connections() {
	printf 'Host *\nControlMaster auto\nControlPath %s/%%h\nControlPersist 10m\n' "$HOME"
}
