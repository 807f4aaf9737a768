# The subject whose sweep "make bench" times.
formatVersion: 1
provider: embedded
bootstraps:
- name: installer
  files: ./files
  command: [./install.sh, install]
  stageLine: ^stage (\S+)
  ready: [./install.sh, check]
  keep: [/var/lib/agent/token]
