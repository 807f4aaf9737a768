formatVersion: 1
addons:
- name: shop
  files: ./files
  install: [helm, upgrade, --install, shop, ./shop]
  uninstall: [helm, uninstall, shop, --keep-history]
  maxPoints: 1
  allow:
  - {kind: object, match: 'Secret default/sh\.helm\.release\.v1\.shop\.', reason: the history is kept on request}
