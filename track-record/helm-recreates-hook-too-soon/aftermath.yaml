formatVersion: 1
addons:
- name: shop
  files: ./files
  install: [helm, install, shop, ./shop]
  uninstall: [helm, uninstall, shop]
  maxPoints: 1
  allow:
  - {kind: object, match: ^Namespace shop-data$, reason: Helm keeps a hook's objects}
