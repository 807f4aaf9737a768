- name: node-after-forced-delete
  about: a node after the `subpath.kubelet-down` leak
  config: &short |
    formatVersion: 1
    intervals: {default/wait-residue: [10s, 100ms]}
  after: 'subpath\.kubelet-down \[.*force'
  keep: true
  catches:
  - {requirement: orphans.none, reason: "^mount .*/volume-subpaths/host-outer/.*, of unknown pod [0-9a-f-]{36} on node "}

- name: node-after-graceful-delete
  about: a node after the same pod was deleted gracefully
  config: *short
  after: 'subpath\.kubelet-down \[.*graceful'
  keep: true
  sound: true
  covers:
  - {requirement: orphans.none}
