report: https://github.com/kubernetes/kubeadm/issues/2247
project: kubeadm
fault: Reset unmounts a disk that the user has mounted on `/var/lib/kubelet` itself
requirement: bootstrap.spares-others
point: undisturbed
reason: '^/var/lib/kubelet \(tmpfs from kubelet-disk\): removed'
faulty:
  name: kubeadm 1.17.5
  prepare: [fetch-kubeadm, 1.17.5]
fixed:
  name: kubeadm 1.31.4
  prepare: [fetch-kubeadm, 1.31.4]
