formatVersion: 1
addons:
- name: shop
  files: ./files
  install: [helm, install, shop, ./shop]
  create: [helm, upgrade, shop, ./shop, --set=withoutLedger=true]
  delete: [helm, rollback, shop, "1"]
  uninstall: [helm, uninstall, shop]
  allow:
  - {kind: object, match: ^ConfigMap default/ledger$, reason: the chart asks to keep it}
intervals: {default/wait-residue: [15s, 100ms]}
