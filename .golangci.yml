version: "2"
run:
  build-tags: [long]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [metre, metres, fibre, ect]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Deliberate misspellings are test input.
      - path: _test\.go
        linters: [misspell]
      # The functions of a table share one signature.
      - path: internal/(job/respond/form|remote/far/server_control)\.go
        linters: [unparam]
        text: is always nil
      # A thread that spins has nothing to do.
      - path: internal/host/rt/
        linters: [revive]
        text: empty-block
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/pfcd/pfcd]
