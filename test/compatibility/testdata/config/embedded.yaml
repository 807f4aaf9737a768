# yaml-language-server: $schema=schema.json
#
# A cluster of real programs in Linux namespaces. It needs Linux and root, and
# no Docker or image registry.
formatVersion: 1
provider: embedded
