description: Codex, by OpenAI
bracketed-paste: true

image:
  npm: ["@openai/codex"]
  files:
    - path: ~/.codex/AGENTS.md
      source: instructions.md
    - path: ~/.codex/config.toml
      content: |
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features.daemon_auto_start = false
        features.plugins = false

        [projects."/home/agent/repo"]
        trust_level = "trusted"
    # Codex takes a provider's URL only from its settings, and the broker's is not known until boot.
    # So this takes the place of npm's link. With no secret it sets no provider, and Codex offers
    # to sign in.
    - path: /usr/local/bin/codex
      mode: "0755"
      content: |
        #!/bin/sh -e
        if [ -n "$OPENAI_BASE_URL" ]; then
          cat <<END
        model_provider = "vmrun"

        [model_providers.vmrun]
        name = "OpenAI, through vmrun"
        base_url = "$OPENAI_BASE_URL"
        env_key = "OPENAI_API_KEY"
        supports_websockets = false
        END
        fi >/etc/codex/config.$$
        mv -f /etc/codex/config.$$ /etc/codex/config.toml
        exec /usr/local/lib/node_modules/@openai/codex/bin/codex.js "$@"
  run:
    - install -d -o agent /etc/codex

# With some models, Codex would offer live search in every request, and each would be refused.
# No hook of its runs before the first prompt.
interactive:
  [sh, -c, 'vmrun-report state=waiting; exec "$@"', --,
   codex, -c, web_search=disabled, --dangerously-bypass-approvals-and-sandbox]
unattended:
  [/run/vmrun/agent/watch, codex, exec, -c, web_search=disabled,
   --dangerously-bypass-approvals-and-sandbox, --, "{prompt}"]
continue:
  [/run/vmrun/agent/watch, codex, exec, -c, web_search=disabled,
   --dangerously-bypass-approvals-and-sandbox, resume, --last, --, "{prompt}"]

# How an interactive agent reports what it does.
boot-files:
  /etc/codex/hooks.json: |
    {"hooks": {
      "UserPromptSubmit": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook codex"}]}],
      "PostToolUse": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook codex working"}]}],
      "PermissionRequest": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook codex"}]}],
      "Stop": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook codex"}]}],
      "Interrupt": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook codex waiting"}]}]
    }}

# vendors.yaml says which requests the secret allows.
secret: [openai]
secrets:
  openai:
    from-env: OPENAI_API_KEY
    upstream: https://api.openai.com/v1
    key-env: OPENAI_API_KEY
    url-env: OPENAI_BASE_URL
