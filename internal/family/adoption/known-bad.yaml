# A KCP that never acts is judged when its time is up, so those subjects get short waits.
- name: kcp-sets-no-owner
  about: a KCP that never makes itself the Machines' controller
  config: &short-adoption |
    formatVersion: 1
    intervals: {default/wait-adoption: [45s, 500ms]}
  edits:
  - program: capi-control-plane
    file: &controller controlplane/kubeadm/reconcilers/kubeadmcontrolplane/kubeadmcontrolplane_controller.go
    func: adoptMachines
    node: condition
    mentions: HasExactOwnerRef
    with: "true || $0"
  catches:
  - {requirement: adoption.machines-kept, focus: replicas-1, reason: &unowned "^object Machine .* is controlled by nothing, not by the KubeadmControlPlane"}
  - {requirement: adoption.controller-restart, reason: *unowned}

- name: kcp-template-mismatch
  about: a template whose KCP does not describe its Machines
  textEdits:
  - file: adoption/cluster-template-kcp-adoption.yaml
    find: "        certSANs: [localhost]"
    with: "        certSANs: [localhost, api.example.com]"
  catches:
  - {requirement: adoption.machines-kept, focus: replicas-1, reason: "^object Machine .* was created, which makes 2 for a control plane of 1"}

- name: kcp-takes-bootstrap-secrets
  about: a KCP that takes the bootstrap Secrets too
  edits:
  - {program: capi-control-plane, file: *controller, func: adoptOwnedSecrets, node: condition, mentions: DataSecretName, with: "false && $0"}
  catches:
  - {requirement: adoption.secrets-owned, focus: replicas-1, reason: "^object bootstrap Secret .* passed from its KubeadmConfig to KubeadmControlPlane"}

- name: kcp-keeps-finalizer
  about: a KCP that never releases its finalizer
  config: |
    formatVersion: 1
    intervals: {default/wait-delete: [30s, 1s]}
  edits:
  - {program: capi-control-plane, file: *controller, func: reconcileDelete, node: statement, mentions: RemoveFinalizer, with: "if false { $0 }"}
  catches:
  - {requirement: adoption.delete-is-clean, focus: replicas-1, reason: "^object KubeadmControlPlane .* is held by the finalizer kubeadm.controlplane"}

- name: kcp-never-scales-up
  about: a KCP that never scales up
  config: *short-adoption
  edits:
  - {program: capi-control-plane, file: *controller, func: reconcile, node: statement, mentions: scaleUpControlPlane, with: "return ctrl.Result{}, nil"}
  catches:
  - {requirement: adoption.manages-afterwards, reason: "^object KubeadmControlPlane .* should have 3 Machines, has 1"}

- name: kcp-skips-version-check
  about: a KCP that skips the version check
  edits:
  - {program: capi-control-plane, file: *controller, func: adoptMachines, node: condition, mentions: IsSupportedVersionSkew, with: "false && $0"}
  catches:
  - {requirement: adoption.refuses-version-skew, reason: &taken "^object Machine .* was taken by KubeadmControlPlane"}

- name: kcp-skips-kind-check
  about: a KCP that skips the check of the bootstrap kind
  edits:
  - {program: capi-control-plane, file: *controller, func: adoptMachines, node: condition, mentions: ref.Kind, with: "!ref.IsDefined()"}
  catches:
  - {requirement: adoption.leaves-foreign-machines, focus: other-bootstrap-kind, reason: *taken}
