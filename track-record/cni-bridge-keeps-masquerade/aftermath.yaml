formatVersion: 1
intervals:
  default/wait-residue: [10s, 100ms]
bootstraps:
- name: bridge
  files: ./files
  setup: [./network.sh, setup]
  command: [./network.sh, add]
  recover: [./network.sh, del]
  allow:
  - kind: file
    match: ^/var/lib/cni/networks/example/(lock|last_reserved_ip\.0)$
    reason: host-local keeps these for the network
