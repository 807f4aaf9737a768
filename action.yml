name: Aftermath
description: Runs the Aftermath suite, from a release's archive, on your config.
inputs:
  version:
    description: The release's tag. The default is the one at which the action is used.
  config:
    description: The config file. The default judges the built-in subjects.
  focus:
    description: Run only the specs whose name matches this regular expression.
  label-filter:
    description: Run only the specs whose labels match, such as addon-lifecycle.
  require:
    description: Fail unless these levels, families or IDs pass.
  baseline:
    description: An earlier report.json. Only what has got worse since then fails.
  artifacts:
    description: The folder for the reports and the evidence.
    default: artifacts
runs:
  using: composite
  steps:
    - name: Fetch Aftermath
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        VERSION: ${{ inputs.version || github.action_ref }}
      run: |
        cd "$(mktemp -d -p "$RUNNER_TEMP")"
        archive=aftermath-$VERSION-linux-$(dpkg --print-architecture).tar.zst
        gh release download --repo aftermath-e2e/aftermath --pattern "$archive" --pattern SHA256SUMS -- "$VERSION"
        test -f "$archive" || { echo "::error::That release has no archive for this machine; use a Linux runner on amd64."; exit 1; }
        sha256sum --check --ignore-missing SHA256SUMS
        tar -xf "$archive" --strip-components=1
        rm "$archive"
        echo "$PWD" >>"$GITHUB_PATH"
    - name: Run Aftermath
      shell: bash
      env:
        E2E_CONF_FILE: ${{ inputs.config }}
        ARTIFACTS: ${{ inputs.artifacts }}
        REQUIRE: ${{ inputs.require }}
        FOCUS: ${{ inputs.focus }}
        LABEL_FILTER: ${{ inputs.label-filter }}
        BASELINE: ${{ inputs.baseline }}
      run: aftermath run --sudo --focus "$FOCUS" --label-filter "$LABEL_FILTER" --baseline "$BASELINE"
