formatVersion: 1
bootstraps:
- name: own-disk
  files: ./files
  kubeadm: true
  setup: [sh, -ec, 'mkdir -p /var/lib/kubelet; mount -t tmpfs kubelet-disk /var/lib/kubelet']
  # No pod runs, so no volume keeps the disk busy.
  command: [kubeadm, init, phase, certs, all, --config, /etc/aftermath/kubeadm.yaml]
  recover: [./kubeadm, reset, --force]
