report: https://github.com/helm/helm/issues/13462
project: Helm
fault: A rollback fails if it brings back an object that the upgrade had dropped from the chart and kept in the cluster
requirement: addon.uninstall-is-clean
reason: '^the delete command ended .*original object ConfigMap with the name .*ledger.* not found'
faulty:
  name: Helm 4.0.4
  conda: [kubernetes-helm=4.0.4]
fixed:
  name: Helm 4.0.5
  conda: [kubernetes-helm=4.0.5]
