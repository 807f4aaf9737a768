formatVersion: 1
launchers:
- name: launcher
  files: ./files
  command: [./launcher]
  readyLine: ^ready$
  allow:
  - {kind: file, match: '/kubebuilder-envtest/(port-\d+)?$', reason: envtest notes the ports that it chose}
