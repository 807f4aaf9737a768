report: https://github.com/helm/helm/issues/12048
project: Helm
fault: An uninstall silently leaves an object whose `helm.sh/resource-policy` is anything other than `keep`
requirement: addon.uninstall-is-clean
reason: '^ConfigMap default/settings$'
faulty:
  name: Helm 4.2.0
  conda: [kubernetes-helm=4.2.0]
