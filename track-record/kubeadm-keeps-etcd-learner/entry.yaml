report: https://github.com/kubernetes/kubeadm/issues/3269
project: kubeadm
fault: After a join that ended before its Node was registered, reset leaves the etcd learner in the cluster
requirement: bootstrap.recover-is-clean
focus: kubeadm-join
slow: true
point: etcd/SIGKILL after write /etc/kubernetes/manifests/etcd.yaml
reason: 'the state line .*"isLearner":true'
faulty:
  name: kubeadm 1.36.3
