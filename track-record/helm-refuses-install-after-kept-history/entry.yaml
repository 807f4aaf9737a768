report: https://github.com/helm/helm/issues/11553
project: Helm
fault: After `uninstall --keep-history`, `upgrade --install` refuses to install the release again
requirement: addon.reinstalls
reason: '^the install command ended .*"shop" has no deployed releases'
faulty:
  name: Helm 3.9.0
  conda: [kubernetes-helm=3.9.0]
fixed:
  name: Helm 3.14.4
  conda: [kubernetes-helm=3.14.4]
