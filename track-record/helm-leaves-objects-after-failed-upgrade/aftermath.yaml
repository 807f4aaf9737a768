formatVersion: 1
addons:
- name: shop
  files: ./files
  install: [helm, install, shop, ./shop]
  create: [sh, -c, '! helm upgrade shop ./shop --timeout=1m']
  uninstall: [helm, uninstall, shop]
intervals: {default/wait-residue: [15s, 100ms]}
