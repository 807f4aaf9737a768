- name: mount-held-busy
  about: a node whose CNI plugin leaves a process that holds a subPath mount open
  config: |
    formatVersion: 1
    intervals: {default/wait-pod-gone: [30s, 250ms]}
  edits:
  - program: host-local
    file: plugins/ipam/host-local/main.go
    func: cmdDel
    node: body
    imports: [os, os/exec, path/filepath]
    with: |
      mounts, _ := filepath.Glob("/var/lib/kubelet/pods/*/volume-subpaths/disk-1/mounts/*")
      if len(mounts) > 0 {
        holder := exec.Command("sleep", "600")
        holder.Stdin, _ = os.Open(mounts[0])
        _ = holder.Start()
      }
      $0
  catches:
  - {requirement: subpath.pod-terminates, focus: linux, reason: "^object pod .* is still Terminating"}

- name: kubelet-keeps-subpaths
  about: a kubelet whose `CleanSubPaths` does nothing
  config: &short |
    formatVersion: 1
    intervals: {default/wait-residue: [10s, 100ms]}
  edits:
  - {program: kubelet, file: pkg/volume/util/subpath/subpath_linux.go, func: CleanSubPaths, node: body, with: return nil}
  catches:
  - {requirement: subpath.node-clean, focus: linux, reason: &subpath-stays "^mount .*/volume-subpaths/config/"}
  - {requirement: subpath.after-restart, focus: linux, reason: *subpath-stays}
  - {requirement: subpath.source-deleted, reason: "^mount .*/volume-subpaths/host-outer/.*deleted"}
  - {requirement: subpath.busy-then-released, reason: "^outcome pod .* was reported gone while .* was busy"}

- name: kubelet-forced-delete
  about: today's kubelet, when a pod is deleted by force while it is down
  config: *short
  catches:
  - {requirement: subpath.kubelet-down, focus: force, reason: "^mount .*/volume-subpaths/host-outer/"}

- name: kubelet-graceful-delete
  about: today's kubelet, when a pod is deleted gracefully while it is down
  config: *short
  sound: true
  covers:
  - {requirement: subpath.kubelet-down, focus: graceful}
