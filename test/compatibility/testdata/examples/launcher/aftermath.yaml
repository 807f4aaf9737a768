formatVersion: 1
launchers:
- name: example
  files: ./files
  command: [./start.sh]
  readyLine: ^ready$
  failures:
  - {name: missing-setup, args: [./no-such-setup.sh]}
  allow:
  - {kind: file, match: ^/var/log/example/, reason: logs are kept on purpose}
