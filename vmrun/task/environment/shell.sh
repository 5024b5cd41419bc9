#!/bin/bash
# Enters the project's Nix shell or its .envrc, as $1 says, and records the variables that this
# changes. It runs in the clone as the guest's user, while the project's layer is built.
set -euo pipefail

variables=/var/lib/vmrun-environment # the guest program gives these to every command
host=/run/vmrun/host/nix
refusals=/run/vmrun/refusals
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
	echo "$1" >&2
	exit 1
}

# Nix needs no daemon here: the store is the user's own.
set_up_nix() {
	[[ ! -e /nix/var/vmrun ]] || return 0
	sudo install -d -o "$USER" -g "$(id -g)" /nix /nix/store /nix/var /nix/var/nix
	sudo mkdir -p /etc/nix
	sudo tee -a /etc/nix/nix.conf >/dev/null <<-END
		build-users-group =
		extra-experimental-features = nix-command flakes
		extra-nix-path = $(find_channels) nixpkgs=channel:nixpkgs-unstable
	END
	[[ ! -e $host/closure ]] || nix-store --load-db <$host/closure
	mkdir /nix/var/vmrun
}

# The user's channels, if they are among the host's roots, so that <nixpkgs> is theirs.
find_channels() {
	for dir in /nix/store/*-user-environment; do
		[[ ! -e $dir/nixpkgs ]] || printf '%s ' "$dir"
		[[ ! -e $dir/nixos ]] || printf 'nixpkgs=%s ' "$dir/nixos"
	done
}

# Each enter_ function runs its arguments in the environment.
# shellcheck disable=SC2016 # for the inner shell
enter_nix() {
	local shell=(--no-write-lock-file .)

	if [[ ! -e flake.nix ]]; then
		# As nix-shell does. Some files give a shell only then, and otherwise their package.
		shell=(--file shell.nix --arg inNixShell true)
		local -x IN_NIX_SHELL=impure
	fi
	nix print-dev-env --print-build-logs --profile /nix/var/nix/profiles/vmrun "${shell[@]}" \
		>"$scratch/shell"
	bash -c 'source "$0"; exec "$@"' "$scratch/shell" "$@"
}

# direnv goes on after most failures, and would leave half an environment in the layer for good.
# nix-direnv only caches, as the layer does, so an .envrc is told that it is there and fetches none.
enter_direnv() {
	mkdir "$scratch/config"
	cat >"$scratch/config/direnvrc" <<-END
		note_failure() { "\$@" || { touch $scratch/failed; return 1; }; }
		command_not_found_handle() { echo "\$1: command not found" >&2; note_failure false; }
		nix_direnv_version() { :; }
		nix_direnv_manual_reload() { :; }
		nix_direnv_disallow_fallback() { :; }
		nix_direnv_watch_file() { :; }
		nix-shell() { NIX_BUILD_SHELL=$BASH note_failure command nix-shell "\$@"; }
		nix() {
			[[ " \$* " == *" print-dev-env "* ]] || { command nix "\$@"; return; }
			note_failure command nix "\$@"
		}
	END
	sudo rm -f $refusals
	direnv allow .
	DIRENV_CONFIG=$scratch/config DIRENV_WARN_TIMEOUT=24h direnv exec . "$@"
	# Nix asks its cache even for what it can build at once.
	! grep -qsv cache.nixos.org $refusals || fail '.envrc was refused a host'
	[[ ! -e $scratch/failed ]] || fail 'a command in .envrc failed'
}

# Reads NAME=VALUE, each ended by a NUL. Leaves out what belongs to one process, the user or the network.
lasting() {
	grep -zvE -e '^(_|PWD|OLDPWD|SHLVL|DIRENV_\w*|BASH_FUNC_[^=]*)=' \
		-e '^(SHELL|HOME|USER|LOGNAME|NIX_SSL_CERT_FILE)=' \
		-e '^(NIX_BUILD_TOP|TE?MP(DIR)?)=/(tmp|run)/' | sort -z
}

record_changes() {
	local -x LC_ALL=C
	local before=$scratch/before after=$scratch/after

	comm -z -23 <(lasting <"$before" | cut -zd= -f1 | sort -z) <(cut -zd= -f1 "$after" | sort -z)
	comm -z -13 <(lasting <"$before") <(lasting <"$after")
}

# /etc/profile sets PATH anew, and agents run their commands in login shells.
keep_path_at_login() {
	local path

	path=$(sed -zn 's/^PATH=//p' "$scratch/after" | tr -d '\0')
	# shellcheck disable=SC2016 # for the login shell
	printf 'PATH=%s:$PATH\n' "${path@Q}" | sudo tee /etc/profile.d/02-vmrun-environment.sh >/dev/null
}

# shellcheck disable=SC2016 # for the inner shell
list_variables=("$BASH" -c 'exec /usr/bin/env -0 >"$0"')

set_up_nix
"${list_variables[@]}" "$scratch/before"
"enter_$1" "${list_variables[@]}" "$scratch/after"
[[ -s $scratch/after ]] || fail 'the environment ended its shell, with exit or exec'
record_changes | sudo tee -a $variables >/dev/null
keep_path_at_login
