# An agent that is a script, for tests of its conversation. `load tell` comes after `load helpers`.
# shellcheck disable=SC2016 # for the guest's shell

# Each turn notes its message in the file "said", prints it, and then runs it as a script.
use_toy_agent() {
	mkdir -p "$HOME/.config/vmrun/agents"
	cat >"$HOME/.config/vmrun/agents/toy.yaml" <<-'EOF'
		interactive: [sh, -c, 'echo ready; while read -r line; do echo "typed $line" >>said; eval "$line"; done']
		unattended: [sh, -c, 'echo "new $1" | tee -a said; eval "$1"', toy, "{prompt}"]
		continue: [sh, -c, 'echo "next $1" | tee -a said; cat; eval "$1"', toy, "{prompt}"]
	EOF
}

# A turn that lasts until `release TASK`.
hold='until rm /tmp/go 2>/dev/null; do sleep 0.1; done'

release() {
	in_task "$1" 'touch /tmp/go'
}

# said TASK: what the agent has been told, going by its saved work.
said() {
	bare show "$1/latest:said"
}

has_field() {
	[[ $(task_field "$1" "$2") == "$3" ]]
}

has_output() {
	[[ $(vmrun logs "$1") == *"$2"* ]]
}

# use_notify [SCRIPT]: each notice is a line of ~/notices, after the user's $DESKTOP.
use_notify() {
	echo "notify: [sh, -c, 'echo \"\$DESKTOP \$# \$1\" >>~/notices; ${1-}', sh]" \
		>>"$HOME/.config/vmrun/config.yaml"
	export DESKTOP=mine
	touch "$HOME/notices"
}

has_notice() {
	grep -qx "mine 1 $1" "$HOME/notices"
}

lines() {
	printf '%s\n' "$@"
}
