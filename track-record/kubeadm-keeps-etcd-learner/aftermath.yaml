formatVersion: 1
bootstraps: [{builtin: kubeadm-join}]
