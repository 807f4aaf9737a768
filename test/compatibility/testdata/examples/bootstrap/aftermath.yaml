formatVersion: 1
bootstraps:
- name: store
  files: ./store
  command: [./store.sh, install]
  stageLine: ^==> (\S+)
  recover: [./store.sh, uninstall]
  ready: [./store.sh, check]
  errorLine: (?i)^error
  keep: [/var/lib/store/token]
