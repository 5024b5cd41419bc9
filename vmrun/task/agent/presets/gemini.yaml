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
unattended: [gemini, --approval-mode=yolo, --prompt, "{prompt}"]
continue: [gemini, --approval-mode=yolo, --resume, latest, --prompt, "{prompt}"]

# vendors.yaml says which requests the secret allows.
secret: [gemini]
secrets:
  gemini:
    from-env: GEMINI_API_KEY
    upstream: https://generativelanguage.googleapis.com
    header: x-goog-api-key
    key-env: GEMINI_API_KEY
    url-env: GOOGLE_GEMINI_BASE_URL
