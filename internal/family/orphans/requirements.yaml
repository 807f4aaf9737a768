name: orphans
order: 6
requirements:
- id: orphans.none
  level: core
  readOnly: true
  promise: No node holds a folder, mount, shim, cgroup, loop device, network namespace, firewall rule, route or address lease of a pod that is gone, or a temporary mount that containerd has forgotten, and no pod is bound to an absent Node.
- id: orphans.api
  level: extended
  readOnly: true
  promise: No API object waits for, or refers to, something that is gone. No webhook, APIService or conversion lacks its Service, no deletion is stuck on a finalizer, no volume is attached to an absent Node, no binding names an absent ServiceAccount, and every owner exists.
