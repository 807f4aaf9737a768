#!/bin/sh
# Builds the NRI plugin.
set -eu
cd plugin
CGO_ENABLED=0 GOWORK=off go build -o ../files/refuse-once .
