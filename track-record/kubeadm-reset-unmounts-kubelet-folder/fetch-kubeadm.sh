#!/bin/sh
# Only the reset is the release's: 1.17 cannot read the machine's config for init.
set -eu
micromamba create --quiet --yes --prefix "$PWD/conda" --override-channels --channel conda-forge "kubernetes-node=$1"
install -D conda/bin/kubeadm files/kubeadm
rm -r conda
