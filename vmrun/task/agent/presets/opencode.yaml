description: opencode, with Anthropic's models
bracketed-paste: true

image:
  # Its search tools need ripgrep, which it would otherwise try to download.
  packages: [ripgrep]
  npm: [opencode-ai]
  files:
    - path: ~/.config/opencode/AGENTS.md
      source: instructions.md
    - path: ~/.config/opencode/opencode.json
      content: |
        {
          "autoupdate": false,
          "share": "disabled",
          "provider": {"anthropic": {"options": {"baseURL": "{env:ANTHROPIC_BASE_URL}/v1"}}}
        }
    # Stops it from fetching its plugin kit into this folder at each start.
    - path: ~/.config/opencode/.npmrc
      content: |
        offline=true
  env:
    ANTHROPIC_BASE_URL: https://api.anthropic.com # for a task with no secret
    OPENCODE_DISABLE_LSP_DOWNLOAD: 1
    OPENCODE_DISABLE_MODELS_FETCH: 1

interactive: [opencode, --auto]
# As an argument, the prompt would reach the model in quotes, with its own quotes escaped.
unattended:
  [sh, -c, 'printf %s "$1" | /run/vmrun/agent/watch opencode run --auto', --, "{prompt}"]
continue:
  [sh, -c, 'printf %s "$1" | /run/vmrun/agent/watch opencode run --auto --continue',
   --, "{prompt}"]

# How an interactive agent reports what it does.
boot-files:
  /etc/opencode/opencode.json: |
    {"plugin": ["file:///run/vmrun/agent/opencode-plugin.mjs"]}

# vendors.yaml says which requests the secret allows.
secret: [anthropic]
secrets:
  anthropic:
    from-env: ANTHROPIC_API_KEY
    upstream: https://api.anthropic.com
    header: x-api-key
    key-env: ANTHROPIC_API_KEY
    url-env: ANTHROPIC_BASE_URL
