report: https://github.com/kubernetes-sigs/controller-runtime/pull/2560
project: controller-runtime
fault: etcd and kube-apiserver run on after the program that started envtest is killed
requirement: leak.parent-killed
reason: '^(etcd|kube-apiserver) \(pid '
faulty:
  name: controller-runtime 0.24.1
