formatVersion: 1
addons:
- name: shop
  files: ./files
  install: [helm, install, shop, ./shop]
  uninstall: [helm, uninstall, shop]
intervals: {default/wait-residue: [15s, 100ms]}
