report: https://github.com/kubernetes/kubernetes/issues/120376
project: kubeadm
fault: Reset deletes the data in a volume that it could not unmount, and exits with 0
requirement: bootstrap.spares-others
point: undisturbed
reason: '^/srv/tenant/table\b.*removed'
faulty:
  name: kubeadm 1.29.4
  prepare: [fetch-kubeadm, 1.29.4]
fixed:
  name: kubeadm 1.31.4
  prepare: [fetch-kubeadm, 1.31.4]
