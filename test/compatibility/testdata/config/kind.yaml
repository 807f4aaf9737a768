# yaml-language-server: $schema=schema.json
#
# A kind cluster from a published node image. It needs Docker and Go, and access
# to the registries that "aftermath images" lists.
formatVersion: 1
provider: kind
kind:
  image: kindest/node:v1.36.4@sha256:099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed
