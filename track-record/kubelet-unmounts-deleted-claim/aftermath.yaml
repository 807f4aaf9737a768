formatVersion: 1
pods: [{builtin: local-volume}]
