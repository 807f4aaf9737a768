name: Set up
description: Installs Go, and restores its caches and the suite's built programs.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - uses: actions/cache@v4
      with:
        # An exclusion has no effect beneath a folder that is listed whole.
        path: |
          ~/go/pkg/mod
          ~/.cache/go-build
          bin/lint-cache
          ~/.cache/aftermath/*
          !~/.cache/aftermath/runs
        key: ${{ github.job }}-${{ runner.os }}-${{ hashFiles('go.sum', 'internal/build/programs/**') }}
        restore-keys: ${{ github.job }}-${{ runner.os }}-
