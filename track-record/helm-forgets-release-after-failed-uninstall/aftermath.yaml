formatVersion: 1
addons:
- name: shop
  files: ./files
  setup: [kubectl, create, -f, clerk.yaml]
  install: [helm, install, shop, ./shop]
  # The clerk may not delete the ConfigMap, so an administrator tries again.
  uninstall: [sh, -c, 'helm uninstall shop --kube-as-user clerk || helm uninstall shop']
intervals: {default/wait-residue: [15s, 100ms]}
