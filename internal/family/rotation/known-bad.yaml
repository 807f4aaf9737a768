# A short wait-rotation is safe for the sound reaper: it starts when the new
# kubelet has registered, and the reaper has finished before that.
- name: no-reaper
  about: plain Kubernetes
  config: |
    formatVersion: 1
    rotation: {reaper: none}
    intervals: {default/wait-rotation: [10s, 250ms]}
  catches:
  - {requirement: rotation.node-replaced, reason: "^object Node .* the new machine has inherited it"}
  - {requirement: rotation.old-pods-removed, reason: "^object pod bare .* of the old machine (started on the new one|survives)"}
  - {requirement: rotation.node-already-gone, reason: "^object pod bare .* of the old machine (started on the new one|survives)"}
  - {requirement: rotation.name-retired, reason: "^object Node .* is still there, although its instance is gone"}

- name: reaper-keeps-pods
  about: a reaper that deletes only the Node
  config: &short |
    formatVersion: 1
    intervals: {default/wait-rotation: [10s, 250ms], default/watch-quiet: [2s, 250ms]}
  edits:
  - {program: node-reaper, file: internal/reaper/reconcile.go, func: reap, node: statement, mentions: clearPods, with: return nil}
  catches:
  - {requirement: rotation.old-pods-removed, reason: "^object pod bare .* of the old machine (started on the new one|survives)"}

- name: reaper-ignores-id
  about: a reaper that ignores the instance ID
  edits:
  - {program: node-reaper, file: internal/reaper/reconcile.go, func: fateOf, node: condition, mentions: recordedID, with: "true || $0"}
  catches:
  - {requirement: rotation.reboot-keeps-node, focus: new-certificate, reason: "^object Node .* was deleted"}

- name: reaper-lists-all-pods
  about: a reaper that lists pods too widely
  edits:
  # It spares kube-system, so that the cluster lives to be judged.
  - program: node-reaper
    file: internal/reaper/pods.go
    func: boundPods
    node: statement
    mentions: OneTermEqualSelector
    with: onNode := fields.OneTermNotEqualSelector("metadata.namespace", "kube-system")
  catches:
  - {requirement: rotation.bystanders-untouched, reason: "^object pod bystander .* on another node, .* was deleted"}

- name: reaper-reads-error-as-gone
  about: a reaper that reads a failed lookup as "gone"
  edits:
  - {program: node-reaper, file: internal/reaper/reconcile.go, func: fateOf, node: condition, mentions: ErrInstanceGone, with: err != nil}
  catches:
  - {requirement: rotation.lookup-failure, reason: "^object Node .* was deleted"}

- name: reaper-stops-at-absent-node
  about: a reaper that leaves the pods when the Node is absent
  config: *short
  edits:
  - {program: node-reaper, file: internal/reaper/reconcile.go, func: makeWay, node: statement, mentions: clearPods, with: return nil}
  catches:
  - {requirement: rotation.reaper-restart, reason: "^object pod bare .* of the old machine (started on the new one|survives)"}
