formatVersion: 1
intervals:
  default/wait-residue: [10s, 100ms]
bootstraps:
- name: dhcp
  files: ./files
  setup: [./daemon.sh, setup]
  command: [./daemon.sh, start]
  recover: [./daemon.sh, stop]
  ready: [test, -S, /run/cni/dhcp.sock]
