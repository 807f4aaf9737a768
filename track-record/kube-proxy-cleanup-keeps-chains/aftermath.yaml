formatVersion: 1
bootstraps:
- name: kube-proxy
  files: ./files
  command: [./write-rules.sh]
  recover: [./kube-proxy, --cleanup]
  allow:
  - {kind: firewall, match: KUBE-FIREWALL, reason: kube-proxy shares this chain with kubelet and leaves it on purpose}
  - {kind: file, match: ^/run/xtables\.lock$, reason: the lock is iptables' own}
intervals: {default/wait-residue: [10s, 100ms]}
