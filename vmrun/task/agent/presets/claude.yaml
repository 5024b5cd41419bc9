description: Claude Code, by Anthropic
bracketed-paste: true

image:
  npm: ["@anthropic-ai/claude-code"]
  files:
    - path: ~/.claude/CLAUDE.md
      source: instructions.md
    # The answers to a first run's questions. The approved key is the guest's placeholder.
    - path: ~/.claude.json
      content: |
        {
          "hasCompletedOnboarding": true,
          "customApiKeyResponses": {"approved": ["vmrun-placeholder"]},
          "projects": {"/home/agent/repo": {"hasTrustDialogAccepted": true}}
        }
    - path: ~/.claude/settings.json
      content: |
        {
          "skipDangerousModePermissionPrompt": true,
          "env": {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1"
          }
        }

interactive: [claude, --dangerously-skip-permissions]
unattended:
  [/run/vmrun/agent/watch, claude, --dangerously-skip-permissions, --print, --, "{prompt}"]
continue:
  [/run/vmrun/agent/watch, claude, --dangerously-skip-permissions, --print, --continue,
   --, "{prompt}"]

# How an interactive agent reports what it does.
boot-files:
  /etc/claude-code/managed-settings.d/vmrun.json: |
    {"hooks": {
      "SessionStart": [{"matcher": "startup|resume", "hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook claude"}]}],
      "UserPromptSubmit": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook claude working"}]}],
      "PostToolUse": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook claude working"}]}],
      "PermissionRequest": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook claude"}]}],
      "Notification": [{"matcher": "idle_prompt|elicitation_dialog", "hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook claude"}]}],
      "Stop": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook claude"}]}],
      "StopFailure": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook claude"}]}],
      "SessionEnd": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook claude", "timeout": 10}]}]
    }}

# vendors.yaml says which requests the secret allows.
secret: [anthropic]
secrets:
  anthropic:
    from-env: ANTHROPIC_API_KEY
    upstream: https://api.anthropic.com
    header: x-api-key
    key-env: ANTHROPIC_API_KEY
    url-env: ANTHROPIC_BASE_URL
