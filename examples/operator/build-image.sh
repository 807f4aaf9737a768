#!/bin/sh
# Writes operator.tar, as "docker build" and "docker save" would, with no Docker.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

CGO_ENABLED=0 GOOS=linux go build -ldflags='-s -w' -o "$work/operator" .
tar -C "$work" -cf "$work/layer.tar" operator
layer=$(sha256sum <"$work/layer.tar" | cut -d ' ' -f 1)
cat >"$work/config.json" <<END
{"os": "linux", "architecture": "$(go env GOARCH)", "config": {"Entrypoint": ["/operator"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$layer"]}}
END
echo '[{"Config": "config.json", "RepoTags": ["example.com/widgets:1"], "Layers": ["layer.tar"]}]' >"$work/manifest.json"
tar -C "$work" -cf operator.tar manifest.json config.json layer.tar
