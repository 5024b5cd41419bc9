vmrun(1)

# NAME

vmrun - run a coding task in a throwaway VM

# SYNOPSIS

*vmrun* _COMMAND_ [_OPTIONS_] [_ARG_...]

*vmrun* *--help* | *--version*

# DESCRIPTION

*vmrun* gives each task a microVM with its own clone of the git repository
around the current folder. The VM can read the folders that you share with it,
less their secrets, and can write nothing on your machine. It has no network
card: it reaches only the hosts that you allow, and API keys stay on the host.

Its only way to hand back code is *git push*, to a bare clone on the host. Work
that it does not push is saved there too. You then *review* that draft, *pick*
from it into commits of your own, and *discard* the VM.

In the guest, the user is _agent_, who has sudo. The clone is _/home/agent/repo_,
on the branch _work_, and the shares are in _/shares_.

# COMMANDS

Every command takes *-h* or *--help*. An option's value is the next word, or
follows an equals sign. A _SIZE_ is written as _512M_ or _4G_, and a _DURATION_
as _90s_ or _1h30m_.

; commands
# EXIT STATUS

*run*, *exec*, *wait*, *resume*, *fork* and *tell* exit with the status of the guest's command,
124 after *--timeout*, or 125 if vmrun itself fails.

The others exit 0 on success, 1 on failure and 2 on misuse. *review --check*
exits 3 if it flags a file.

# ENVIRONMENT

*XDG_CONFIG_HOME*, *XDG_STATE_HOME*, *XDG_DATA_HOME*
	Take the place of _~/.config_, _~/.local/state_ and _~/.local/share_.

*NO_COLOR*, *GIT_PAGER*, *GIT_EDITOR*
	As for *git*(1), in *review* and *pick*.

*http_proxy*, *https_proxy*, *no_proxy*
	The proxy through which allowed hosts are reached.

*VMRUN_MIRROR*
	The Debian mirror for the default image, on a host whose apt has none.

*VMRUN_SAVE_INTERVAL*
	How often a task that writes is saved (1m).

*VMRUN_STANDBY_IDLE*
	How long a standby VM waits (30m).

*VMRUN_STEP_TIMEOUT*
	How long one step of a recipe may take.

# FILES

_~/.config/vmrun/config.yaml_, _.vmrun.yaml_
	Your settings, and a project's. See *vmrun-settings*(5).

_~/.config/vmrun/agents/_
	Your own presets for agents, and your changes to the shipped ones.

_~/.local/state/vmrun/_
	Tasks, with their disks and logs, and each project's bare clone.

_~/.local/share/vmrun/_
	Images.

# EXAMPLES

Have an agent draft a change, look at it, and make it yours:

```
vmrun run --name retry --agent claude -d --prompt 'Fix the retry loop'
vmrun wait retry
vmrun review retry
vmrun pick retry --branch retry
vmrun discard retry
```

# SEE ALSO

*vmrun-settings*(5), *git*(1)

The manual is in _share/doc/vmrun/docs_ under the installation's prefix. Its
_security.md_ says what vmrun promises, and what it does not.
