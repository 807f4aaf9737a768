formatVersion: 1
pods: [{builtin: sidecar}]
