description: Gemini CLI, by Google
bracketed-paste: true

image:
  npm: ["@google/gemini-cli"]
  files:
    - path: ~/.gemini/GEMINI.md
      source: instructions.md
    - path: ~/.gemini/settings.json
      content: |
        {
          "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
          "privacy": {"usageStatisticsEnabled": false},
          "security": {
            "auth": {"selectedType": "gemini-api-key"},
            "folderTrust": {"enabled": false}
          }
        }

interactive: [gemini, --approval-mode=yolo]
unattended: [/run/vmrun/agent/watch, gemini, --approval-mode=yolo, --prompt, "{prompt}"]
continue:
  [/run/vmrun/agent/watch, gemini, --approval-mode=yolo, --resume, latest, --prompt, "{prompt}"]

# How an interactive agent reports what it does.
boot-files:
  /etc/gemini-cli/system-defaults.json: |
    {"hooks": {
      "SessionStart": [{"matcher": "startup", "hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook gemini"}]}],
      "BeforeAgent": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook gemini working"}]}],
      "AfterTool": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook gemini working"}]}],
      "Notification": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook gemini"}]}],
      "AfterAgent": [{"hooks": [
        {"type": "command", "command": "exec /run/vmrun/agent/hook gemini"}]}]
    }}

# vendors.yaml says which requests the secret allows.
secret: [gemini]
secrets:
  gemini:
    from-env: GEMINI_API_KEY
    upstream: https://generativelanguage.googleapis.com
    header: x-goog-api-key
    key-env: GEMINI_API_KEY
    url-env: GOOGLE_GEMINI_BASE_URL
