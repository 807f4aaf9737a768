report: https://github.com/helm/helm/issues/31543
project: Helm
fault: After an upgrade that failed in a hook, an uninstall leaves the objects that only the running revision has
requirement: addon.uninstall-is-clean
reason: '^ConfigMap default/settings-1$'
faulty:
  name: Helm 4.2.0
  conda: [kubernetes-helm=4.2.0]
