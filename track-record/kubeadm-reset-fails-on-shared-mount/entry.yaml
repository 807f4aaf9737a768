report: https://github.com/kubernetes/kubernetes/pull/137494
project: kubeadm
fault: Where kubelet's folder is a shared bind mount, reset unmounts each volume twice, and gives up at the second time
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: '^the recover command ended .*failed to unmount .*invalid argument'
faulty:
  name: kubeadm 1.34.3
  conda: [kubernetes-node=1.34.3, kubernetes-server=1.34.3]
fixed:
  name: kubeadm 1.36.3
