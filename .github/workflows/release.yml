name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
defaults:
  run:
    shell: bash
jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Go takes the binary's version from the tag.
      - uses: ./.github/actions/setup
      - run: make e2e SUDO=1 REQUIRE=core
      - run: make dist DIST_VERSION="$GITHUB_REF_NAME"
      - name: Fetch the source of the archive's busybox, as its licence asks
        run: |
          sudo sed -i 's/^Types: deb$/Types: deb deb-src/' /etc/apt/sources.list.d/ubuntu.sources
          sudo apt-get -qq update
          version=$(tar -xOf dist/aftermath-*.tar.zst --wildcards '*/licences/programs.txt' | sed -n 's/^busybox \(.*\),.*/\1/p')
          mkdir -p bin/release bin/source
          (cd bin/source && apt-get source --download-only "busybox=$version" glibc)
          tar -cf bin/release/aftermath-busybox-source.tar -C bin source
      - name: Build
        env:
          CGO_ENABLED: "0"
        run: |
          for platform in linux/amd64 linux/arm64 darwin/arm64 windows/amd64; do
            export GOOS=${platform%/*} GOARCH=${platform#*/}
            go build -trimpath -ldflags='-s -w' -o "bin/release/aftermath-$GOOS-$GOARCH$(go env GOEXE)" ./cmd/aftermath
          done
          mv dist/aftermath-*.tar.zst bin/release
          cd bin/release
          sha256sum aftermath-* >SHA256SUMS
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --generate-notes bin/release/*
