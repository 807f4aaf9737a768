name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      # The integration tests make machines, and skip unless they are root.
      - run: sudo -E env "PATH=$PATH" make test
  api:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The API is compared with the released commit's.
      - uses: ./.github/actions/setup
      - run: make api-check
  e2e:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        provider: [embedded, kind]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: make e2e SUDO=1 REQUIRE=core E2E_CONF_FILE=config/${{ matrix.provider }}.yaml | tee artifacts/output.log
      - if: always()
        uses: ./.github/actions/results
        with:
          name: e2e-${{ matrix.provider }}
