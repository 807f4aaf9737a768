name: orphans
order: 6
requirements:
- id: orphans.none
  level: core
  readOnly: true
  promise: No node holds a folder, mount, shim, cgroup, loop device, network namespace, firewall rule, route or address lease of a pod that is gone, or a temporary mount that containerd has forgotten, and no pod is bound to an absent Node.
