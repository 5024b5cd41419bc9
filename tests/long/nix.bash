# A Nix for the host, with a store of its own, and a project that needs no nixpkgs. For tests and the
# benchmark. Set nix_dir first: an empty folder.
# shellcheck disable=SC2016,SC2154 # for Nix, and the caller sets variables

# with_nix COMMAND...: to it, and to the tasks that it starts, $nix_dir/nix is /nix.
with_nix() {
	local entry root=()

	for entry in /*; do
		if [[ -L $entry ]]; then
			root+=(--symlink "$(readlink "$entry")" "$entry")
		elif [[ $entry != /nix ]]; then
			root+=(--dev-bind "$entry" "$entry")
		fi
	done
	mkdir -p "$nix_dir/nix" "$nix_dir/etc"
	[[ -e $nix_dir/etc/nix.conf ]] || cat >"$nix_dir/etc/nix.conf" <<-END
		experimental-features = nix-command flakes
		build-users-group =
		flake-registry = $nix_dir/no-registry
		sandbox = false
		substituters =
	END
	NIX_CONF_DIR=$nix_dir/etc XDG_CACHE_HOME=$nix_dir/cache \
		bwrap "${root[@]}" --bind "$nix_dir/nix" /nix "$@"
}

# Writes a flake whose shell has the program `greet`. That prints a number which each build makes up,
# and so tells where it was built. Its input, which stands in for nixpkgs, is only on the host.
write_flake() {
	mkdir -p "$nix_dir/tools/bin"
	cp /bin/bash-static "$nix_dir/tools/bin/bash"
	cp /bin/busybox "$nix_dir/tools/bin"
	echo '{ outputs = _: { }; }' >"$nix_dir/tools/flake.nix"
	tar -C "$nix_dir" -cf "$nix_dir/tools.tar" tools
	cat >flake.nix <<-END
		{
		  inputs.tools.url = "file://$nix_dir/tools.tar";
		  outputs = { tools, ... }: { devShells.x86_64-linux.default = import ./tools.nix tools; };
		}
	END
	cat >tools.nix <<-'END'
		tools:
		let
		  make = attrs: derivation (attrs // {
		    system = "x86_64-linux";
		    builder = "${tools}/bin/bash";
		    outputs = [ "out" ];
		  });
		  greet = make {
		    name = "greet";
		    args = [ "-ec" ''
		      ${tools}/bin/busybox mkdir -p $out/bin
		      printf '#!${tools}/bin/bash\necho greeting %s\n' $SRANDOM >$out/bin/greet
		      ${tools}/bin/busybox chmod +x $out/bin/greet
		      echo "named like a secret" >$out/id_rsa
		    '' ];
		  };
		in make {
		  name = "shell";
		  PATH = "${greet}/bin";
		  GREET = greet;
		  shellHook = "export HOOKED=yes";
		}
	END
	echo .direnv >>.gitignore
	git add .
	with_nix nix flake lock 2>/dev/null
	git add .
}

# Makes the roots that nix-direnv does: the shell's profile, the flake's inputs, and its own source.
enter_on_host() {
	local path

	mkdir -p .direnv/flake-inputs
	with_nix nix print-dev-env --profile "$PWD/.direnv/flake-profile" >/dev/null
	for path in $(with_nix nix flake archive --json | jq -r '.. | .path? // empty'); do
		with_nix nix-store --realise "$path" --add-root ".direnv/flake-inputs/${path##*/}" >/dev/null
	done
}
