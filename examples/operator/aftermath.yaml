formatVersion: 1
addons:
- name: widgets
  files: ./files
  images: [./operator.tar]
  setup: [kubectl, create, namespace, shop]
  install: [kubectl, apply, -f, operator.yaml]
  create: [kubectl, apply, -f, widget.yaml]
  ready: [kubectl, wait, -f, widget.yaml, '--for=jsonpath={.status.registered}=true']
  delete: [kubectl, delete, --ignore-not-found, -f, widget.yaml]
  uninstall: [./uninstall.sh]
  controller: {namespace: widgets, selector: app=widgets}
