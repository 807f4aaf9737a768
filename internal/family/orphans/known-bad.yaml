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

- name: api-after-kept-finalizer
  about: a cluster after a KCP that never releases its finalizer has deleted a Cluster
  config: &short-deletion |
    formatVersion: 1
    intervals: {default/wait-delete: [30s, 1s], orphans/wait-residue: [10s, 100ms]}
  edits:
  - program: capi-control-plane
    file: controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    func: reconcileDelete
    node: statement
    mentions: RemoveFinalizer
    with: "if false { $0 }"
  after: &deletion 'adoption\.delete-is-clean \[.*replicas-1'
  catches:
  - {requirement: orphans.api, reason: "^object KubeadmControlPlane \\S+ is stuck in deletion on the finalizer kubeadm.controlplane"}

- name: api-after-deleted-cluster
  about: a cluster after today's KCP has done the same
  config: *short-deletion
  after: *deletion
  sound: true
  covers:
  - {requirement: orphans.api}
