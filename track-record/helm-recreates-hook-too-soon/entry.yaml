report: https://github.com/helm/helm/issues/6879
project: Helm
fault: Helm creates a hook again while the one that it has just deleted is still going, so the next install fails
requirement: addon.reinstalls
reason: '^the install command ended .*object is being deleted: namespaces "shop-data" already exists'
faulty:
  name: Helm 3.9.0
  conda: [kubernetes-helm=3.9.0]
fixed:
  name: Helm 3.14.4
  conda: [kubernetes-helm=3.14.4]
