formatVersion: 1
addons:
- name: greeter
  files: ./files
  install: [helm, install, greeter, ./greeter, --wait]
  create: [kubectl, apply, -f, greeting.yaml]
  ready: [kubectl, exec, deploy/greeter, --, wget, -qO-, 'http://greeter']
  delete: [kubectl, delete, --ignore-not-found, -f, greeting.yaml]
  uninstall: [helm, uninstall, greeter, --wait]
  maxPoints: 2
  allow:
  - {kind: object, match: ^CustomResourceDefinition greetings, reason: Helm keeps CRDs}
