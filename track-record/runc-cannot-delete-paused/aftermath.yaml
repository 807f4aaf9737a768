formatVersion: 1
intervals:
  default/wait-residue: [10s, 100ms]
bootstraps:
- name: runc
  files: ./files
  setup: [./container.sh, setup]
  command: [./container.sh, run]
  recover: [./container.sh, delete]
