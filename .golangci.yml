version: "2"

run:
  timeout: 20m
  allow-parallel-runners: true
  build-tags: [act, release, contract, live, mutants, upgrade]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, exhaustive, misspell, nilerr, revive, unconvert, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [hdinsight]
    exhaustive:
      default-signifies-exhaustive: true
    depguard:
      rules:
        pure:
          files: ["**/pkg/**", "!$test"]
          deny:
            - {pkg: github.com/tfseal/tfseal/internal, desc: pkg never imports internal}
            - {pkg: net/http, desc: pkg is pure}
            - {pkg: os/exec, desc: pkg is pure}
        runner:
          files: ["!**/internal/github/actions/**"]
          deny:
            - {pkg: github.com/sethvargo/go-githubactions, desc: use internal/github/actions, which keeps text from becoming a command}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
