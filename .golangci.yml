version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - unconvert
  settings:
    # Imports point down: run -> family -> harness -> proxy, residue. A test in
    # test/layout holds that no family imports another. Each rule lists who may not import a layer.
    depguard:
      rules:
        run:
          files: ["**/internal/family/**", "**/internal/harness/**", "**/internal/sweep/**", "**/internal/provider/**", "**/internal/machine/**", "**/internal/build/**", "**/e2e/proxy/**", "**/e2e/residue/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/run, desc: &run "the run and the specs lie above this package"}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/specs, desc: *run}
        provider:
          files: ["**/internal/family/**", "**/internal/harness/**", "**/internal/sweep/**", "**/internal/machine/**", "**/internal/build/**", "**/e2e/proxy/*.go", "**/e2e/residue/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/provider, desc: &provider "this package serves every provider; ask the cluster what it supports"}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/proxy/, desc: *provider}
        family:
          files: ["**/internal/harness/**", "**/internal/sweep/**", "**/internal/provider/**", "**/internal/machine/**", "**/internal/build/**", "**/e2e/proxy/**", "**/e2e/residue/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/family/, desc: "this package serves every family"}
        harness:
          files: ["**/internal/provider/**", "**/internal/machine/**", "**/internal/build/**", "**/e2e/proxy/**", "**/e2e/residue/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/harness, desc: "the harness lies above this package"}
        selftest:
          files: ["$all", "!**/cmd/**", "!**/internal/run/**", "!**/internal/selftest/**", "!**/remotetest/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/selftest, desc: &selftest "only entry points and tests import selftest"}
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
