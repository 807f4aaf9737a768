formatVersion: 1
intervals:
  default/wait-residue: [10s, 100ms]
bootstraps:
- name: host-device
  files: ./files
  setup: [./network.sh, setup]
  command: [./network.sh, add]
  recover: [./network.sh, del]
