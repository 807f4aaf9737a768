formatVersion: 1
pods: [{builtin: host-port}]
intervals: {default/wait-collection: [15s, 1s]}
