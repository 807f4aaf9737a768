formatVersion: 1
bootstraps:
- name: own-disk
  files: ./files
  kubeadm: true
  setup: [sh, -ec, 'mkdir -p /var/lib/kubelet; mount -t tmpfs kubelet-disk /var/lib/kubelet; touch /srv/witness']
  # No pod runs, so no volume keeps the disk busy.
  command: [kubeadm, init, phase, certs, all, --config, /etc/aftermath/kubeadm.yaml]
  # A reset that gives up early spares the disk too, and must not count as the fix.
  recover: [sh, -c, './kubeadm reset --force || rm /srv/witness']
