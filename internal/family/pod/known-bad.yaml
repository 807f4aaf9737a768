- name: kubelet-drops-deleted-claim
  about: a kubelet that no longer wants the volume of a claim that is being deleted, as 1.32.2
  config: |
    formatVersion: 1
    pods: [{builtin: local-volume}]
  edits:
  - program: kubelet
    file: pkg/kubelet/volumemanager/populator/desired_state_of_world_populator.go
    func: getPVCExtractPV
    node: condition
    mentions: PVCProtectionFinalizer
    with: ($0) || pvc.DeletionTimestamp != nil
  catches:
  - {requirement: pod.survives-restart, focus: local-volume, reason: "^mount .*/volumes/kubernetes.io~local-volume/.*removed"}

- name: lease-outlives-boot
  about: a CNI plugin that keeps the address of a sandbox whose network namespace is gone
  config: &host-port |
    formatVersion: 1
    pods: [{builtin: host-port}]
    intervals: {default/wait-collection: [15s, 1s], default/wait-answer: [15s, 250ms]}
  edits:
  - program: host-local
    file: plugins/ipam/host-local/main.go
    func: cmdDel
    node: body
    with: |
      if args.Netns == "" {
        return nil
      }
      $0
  catches:
  - {requirement: pod.recovers-from-power-cut, focus: host-port, reason: "^lease .*: 2 here, 1 "}

- name: portmap-keeps-rules
  about: a portmap plugin whose delete does nothing
  config: *host-port
  edits:
  - {program: portmap, file: plugins/meta/portmap/main.go, func: cmdDel, node: body, with: return nil}
  catches:
  - {requirement: pod.node-clean, focus: host-port, reason: "^firewall .*18473"}

- name: runtime-dies-slowly
  about: a containerd that, once killed, dies 5 seconds after its next start, and 10 after each later one
  config: *host-port
  edits:
  - program: containerd
    file: cmd/containerd/server/server.go
    func: New
    node: body
    imports: [os, time]
    with: |
      starts, _ := os.ReadFile(config.State + "/starts")
      _ = os.WriteFile(config.State+"/starts", append(starts, '.'), 0o600)
      if len(starts) > 0 {
        time.AfterFunc(time.Duration(min(len(starts), 2))*5*time.Second, func() { os.Exit(1) })
      }
      $0
  catches:
  - {requirement: pod.survives-restart, focus: host-port, reason: "^outcome the runtime does not stay up"}
