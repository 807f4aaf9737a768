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
    # test/layout holds that no family imports another.
    depguard:
      rules:
        family:
          files: ["**/internal/family/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/run, desc: &family "a family knows neither the run nor a provider; ask the cluster what it supports"}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/specs, desc: *family}
            - {pkg: github.com/aftermath-e2e/aftermath/internal/provider, desc: *family}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/proxy/, desc: *family}
        harness:
          files: ["**/internal/harness/**", "**/internal/sweep/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/run, desc: &harness "the harness serves every family on every provider"}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/specs, desc: *harness}
            - {pkg: github.com/aftermath-e2e/aftermath/internal/provider, desc: *harness}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/proxy/, desc: *harness}
            - {pkg: github.com/aftermath-e2e/aftermath/internal/family/, desc: *harness}
        provider:
          files: ["**/internal/provider/**", "**/e2e/proxy/*/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/run, desc: &provider "a provider knows nothing of what runs on it"}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/specs, desc: *provider}
            - {pkg: github.com/aftermath-e2e/aftermath/internal/family/, desc: *provider}
            - {pkg: github.com/aftermath-e2e/aftermath/internal/harness, desc: *provider}
        base:
          files: ["**/internal/machine/**", "**/internal/build/**", "**/e2e/proxy/*.go", "**/e2e/residue/**", "!$test"]
          deny:
            - {pkg: github.com/aftermath-e2e/aftermath/internal/run, desc: &base "this package lies below families, providers, the harness and the run"}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/specs, desc: *base}
            - {pkg: github.com/aftermath-e2e/aftermath/internal/provider, desc: *base}
            - {pkg: github.com/aftermath-e2e/aftermath/e2e/proxy/, desc: *base}
            - {pkg: github.com/aftermath-e2e/aftermath/internal/family/, desc: *base}
            - {pkg: github.com/aftermath-e2e/aftermath/internal/harness, desc: *base}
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
