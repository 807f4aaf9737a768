report: https://github.com/helm/helm/issues/8450
project: Helm
fault: An uninstall that could not delete an object drops the release's record, so no second try can remove it
requirement: addon.uninstall-is-clean
reason: '^ConfigMap default/settings$'
faulty:
  name: Helm 3.9.0
  conda: [kubernetes-helm=3.9.0]
fixed:
  name: Helm 3.14.4
  conda: [kubernetes-helm=3.14.4]
