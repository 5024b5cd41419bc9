# The go command builds without running a project's code, but tests run that of every dependency.
triggers:
  opening an editor:
    - paths: [.golangci.*, .custom-gcl.*]
      words: [custom, plugins, \u, \x]
      example: {flagged: {.golangci.yml: "settings: {custom: {a: {path: a.so}}}"},
                spared: {.golangci.yml: "linters: {enable: [govet]}"}}

  install or build:
    - paths: [go.mod, go.work]
      format: requirements
      example:
        given: {go.mod: "go 1.23\nrequire (\n\texample.com/a v1.0.0 // indirect\n)"}
        flagged: {go.mod: "go 1.23\nreplace example.com/a => example.com/b v1.0.0"}
        spared: {go.mod: "go 1.24.0\nrequire (\n\texample.com/a v1.1.0-rc.1\n)"}
    - paths: [magefile.go, magefiles/, vendor/modules.txt, .air.toml, buf.gen.y*ml]
      example: {flagged: [magefile.go], spared: [main.go, go.sum]}
