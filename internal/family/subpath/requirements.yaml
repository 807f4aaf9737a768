name: subpath-cleanup
order: 4
requirements:
- id: subpath.pod-terminates
  level: core
  founding: true
  promise: Every mount of a pod with many subPaths shows the right content, and the deleted pod goes.
- id: subpath.node-clean
  level: core
  founding: true
  promise: Nothing of a deleted pod stays on its node (folder, mount, process, cgroup, address lease), and hostPath data survives.
- id: subpath.after-restart
  level: core
  promise: Nothing of a deleted pod stays on its node after its container has restarted.
- id: subpath.source-deleted
  level: extended
  promise: Nothing of a deleted pod stays on its node when a subPath's source was deleted first.
- id: subpath.busy-then-released
  level: extended
  promise: A pod is not reported gone while one of its mounts is busy, and all is cleaned once the mount is released.
- id: subpath.kubelet-down
  level: extended
  promise: Nothing of a pod stays on its node when it is deleted, gracefully or by force, while the kubelet is down.
