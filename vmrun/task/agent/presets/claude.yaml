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
unattended: [claude, --dangerously-skip-permissions, --print, --, "{prompt}"]
continue: [claude, --dangerously-skip-permissions, --print, --continue, --, "{prompt}"]

# vendors.yaml says which requests the secret allows.
secret: [anthropic]
secrets:
  anthropic:
    from-env: ANTHROPIC_API_KEY
    upstream: https://api.anthropic.com
    header: x-api-key
    key-env: ANTHROPIC_API_KEY
    url-env: ANTHROPIC_BASE_URL
