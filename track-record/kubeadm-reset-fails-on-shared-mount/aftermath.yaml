formatVersion: 1
bootstraps:
- builtin: kubeadm
  # The bind mount is a peer of the root, so the kernel lists the volume twice.
  setup:
  - sh
  - -ec
  - |
    mkdir -p /var/lib/kubelet/volume
    mount --bind /var/lib/kubelet /var/lib/kubelet
    mount -t tmpfs volume /var/lib/kubelet/volume
    [ "$(grep -c ' /var/lib/kubelet/volume ' /proc/mounts)" -ge 2 ]
