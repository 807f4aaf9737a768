report: https://github.com/kubernetes/kubernetes/issues/132182
project: kubelet
fault: A new machine under an old name inherits the old Node and its `providerID`
requirement: rotation.node-replaced
reason: '^object Node .* the new machine has inherited it'
faulty:
  name: kubelet 1.36.3
