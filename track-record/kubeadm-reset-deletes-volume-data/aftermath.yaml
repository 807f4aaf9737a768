formatVersion: 1
bootstraps:
- name: busy-volume
  files: ./files
  kubeadm: true
  setup: [./hold-volume.sh]
  command: [kubeadm, init, --config, /etc/aftermath/kubeadm.yaml]
  stageLine: '^\[([a-z-]+)\] '
  # A reset that never comes to the volume spares it too, and must not count as the fix.
  recover: [sh, -c, './kubeadm reset --force 2>&1 | grep "unmount.*busy" || rm /srv/witness']
