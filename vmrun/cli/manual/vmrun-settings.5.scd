vmrun-settings(5)

# NAME

vmrun-settings - the settings files of vmrun

# SYNOPSIS

_~/.config/vmrun/config.yaml_

_.vmrun.yaml_, at the top of a checkout

# DESCRIPTION

*vmrun run* reads your file, then the project's, then its own options. Lists add
up, and a later single value replaces an earlier one.

Each file is a YAML map, whose keys are spelt as the options are, but for
*limits*, whose option is *--limit*. Quote a value that starts with \* or @. A relative path starts at the folder of the file that
names it, and _~/_ is your home folder.

# KEYS

*image*: _IMAGE_ | _FILE_
	An image's name (default), or the path of a recipe.

*user-data*: _FILE_
	A #cloud-config file or a script, to apply before the command starts.

*agent*: _AGENT_
	The name of a preset. _none_ undoes an earlier one.

*cpus*: _N_
	From 1 to 64 (2; 1 if emulated).

*memory*: _SIZE_
	From 256M to the host's own (2G).

*disk*: _SIZE_
	How far the disk may grow, up to 1T (32G).

*timeout*: _DURATION_
	When to stop the command (never).

*accel*: auto | kvm | tcg
	KVM if it works, KVM, or emulation (auto).

*share*: list of [_NAME_=]_DIR_
	Folders to show, read-only, beside the checkout.

*share-home*: true | false
	Agrees to a share that holds your whole home folder (false).

*hide*: list of _GLOB_
	Files to keep out of every share.

*unhide*: list of _GLOB_
	Secret or git-ignored files to show all the same.

*allow*: list of _HOST_[:_PORT_]
	Hosts that the VM may reach, on ports 80 and 443 unless one is given. _HOST_
	may be \*._DOMAIN_, or @apt or @npm for the hosts that this machine's apt or
	npm uses.

*env*: list of _NAME_[=_VALUE_], or a map
	Variables for the command. A name with no value passes on your own.

*secret*: list of _SECRET_
	The secrets that a task gets.

*secrets*: map
	Their definitions. See *SECRETS*.

*limits*: map
	What a guest may push, store and open. The keys are *push-size*,
	*inflated-size*, *file-size*, *objects*, *tree-entries*, *tree-depth*,
	*tree-paths*, *branches*, *storage*, *streams*, *request-rate*, *open-files*
	and *log-size*.

*standby*: _N_
	How many VMs to leave booted after each launch, up to 16 (0).

# SECRETS

A secret lets a task call one HTTPS service while the key stays on the host.
Each entry of *secrets* has a name, and these keys:

*from-env*: _NAME_
	Your variable that holds the key.

*from-command*: list of words
	Or a command, whose first line of output is the key. No shell reads it.

*upstream*: _URL_
	The https:// URL that gets the key.

*header*: _NAME_
	The header that carries it (Authorization).

*prefix*: _TEXT_
	What comes before the key ("Bearer " for Authorization, otherwise nothing).

*key-env*: _NAME_
	A variable in the guest that gets a placeholder.

*url-env*: _NAME_
	A variable in the guest that gets the URL to call.

*requests*: list of "_METHOD_ _PATH_"
	What gets the key. If none is listed, every request does.

*refuse*: map from names to lists of rules
	Limits on JSON bodies, such as "tools.type!=function".

*data*: list of fields
	Free-form JSON, within which no rule applies.

*lift*: list of names
	Limits that do not apply, or *all*.

A secret that is named *anthropic*, *openai* or *gemini*, or is for that vendor's
host, allows only an agent's requests, and has the limits *remote-mcp*,
*web-search*, *url-fetch* and *vendor-tools*.

A definition with a key and an upstream replaces an earlier one of its name, and
any other amends it. The last four keys always add up.

# TRUST

An agent can edit _.vmrun.yaml_. Until you run *vmrun trust*, and again once the
file changes, it may set only *cpus*, *memory*, *disk*, *timeout*, *hide*, and
*image* to the name of an image. Any other key stops the launch. The approval
also covers the recipes and user-data that the file names.

# EXAMPLE

```
memory: 4G
share: [~/src]
allow: [docs.example.com, "*.example.org", "@apt"]
secrets:
  model:
    from-env: MODEL_API_KEY
    upstream: https://api.example.com
    header: x-api-key
    key-env: MODEL_API_KEY
    url-env: MODEL_BASE_URL
```

# SEE ALSO

*vmrun*(1)
