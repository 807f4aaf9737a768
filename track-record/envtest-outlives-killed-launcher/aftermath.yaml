formatVersion: 1
launchers: [{builtin: envtest}]
