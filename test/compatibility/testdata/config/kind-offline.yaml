# yaml-language-server: $schema=schema.json
#
# A kind cluster from a node image that is built here and cached. It needs Docker
# and Go on Debian or Ubuntu, and no image registry.
formatVersion: 1
provider: kind
kind:
  image: build
# To test your own builds:
# kubernetes:
#   binaries: ../_output/bin
