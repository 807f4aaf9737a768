report: https://github.com/kubernetes/kubernetes/issues/132182
project: kube-controller-manager
fault: If a Node is deleted and a new machine soon takes its name, the old DaemonSet pod stays
requirement: rotation.node-already-gone
reason: '^object pod daemonset-\S+ .* of the old machine survives'
faulty:
  name: kube-controller-manager 1.36.3
