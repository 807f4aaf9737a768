name: orphans
order: 6
requirements:
- id: orphans.none
  level: core
  readOnly: true
  promise: No node holds a folder, mount, shim, cgroup or address lease of a pod that the API does not know, and no pod is bound to an absent Node.
