report: https://github.com/helm/helm/issues/10279
project: Helm
fault: When a hook fails, Helm keeps the hooks that succeeded before it, whatever their delete policy
requirement: addon.uninstall-is-clean
reason: '^Pod default/passing-test$'
faulty:
  name: Helm 3.18.5
  conda: [kubernetes-helm=3.18.5]
fixed:
  name: Helm 3.19.0
  conda: [kubernetes-helm=3.19.0]
