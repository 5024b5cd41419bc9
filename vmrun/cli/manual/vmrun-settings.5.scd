vmrun-settings(5)

# NAME

vmrun-settings - the settings files of vmrun

# SYNOPSIS

_~/.config/vmrun/config.yaml_

_.vmrun.yaml_, at the top of a checkout

# DESCRIPTION

*vmrun run* reads your file, then the project's, then its own options. Lists add
up, and a later single value replaces an earlier one.

Each file is a YAML map, whose keys are spelt as the options are. Quote a value
that starts with \* or @. A relative path starts at the folder of the file that
names it, and _~/_ is your home folder.

# KEYS

; settings
# LIMITS

The keys of *limits* bound what a guest may push, store and open:

; limits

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
file changes, it may set only the keys that need no trust. Any other key stops
the launch. The approval also covers the recipes and user-data that the file
names. *vmrun trust* shows what it parsed from each of them, so nothing can hide
behind a comment.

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
