formatVersion: 1
bootstraps:
- name: busy-volume
  files: ./files
  kubeadm: true
  setup: [./hold-volume.sh]
  command: [kubeadm, init, --config, /etc/aftermath/kubeadm.yaml]
  stageLine: '^\[([a-z-]+)\] '
  recover: [./kubeadm, reset, --force]
