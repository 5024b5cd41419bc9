# Mix and rebar3. A language server evaluates mix.exs and the configuration to open a project.
triggers:
  opening an editor:
    - paths: [mix.exs]
      versions: ["~> ", ">= ", 'version: "', '@version "']
      loads: [require_file, eval_file]
      example:
        given: {mix.exs: "Code.require_file(\"tools/a.exs\")\n{:plug, \"~> 1.0\"}"}
        flagged: [tools/a.exs, apps/b/mix.exs]
        spared: {mix.exs: "Code.require_file(\"tools/a.exs\")\n{:plug, \"~> 1.16\"}"}
    - paths: [config/*.exs, .formatter.exs, .credo.exs, .iex.exs]
      example: {flagged: [config/dev.exs, .formatter.exs], spared: [lib/a.ex]}

  install or build:
    - paths: [lib/mix/tasks/, rebar.config, rebar.config.script, "*.app.src.script"]
      example: {flagged: [lib/mix/tasks/compile.a.ex, rebar.config]}
    - paths: [mix.lock, rebar.lock]
      check: download-hosts
      example: {flagged: {mix.lock: '"a": {:git, "https://example.com/a"}'}}

  running tests:
    - paths: [test_helper.exs]
      example: {flagged: [test/test_helper.exs], spared: [test/a_test.exs]}
