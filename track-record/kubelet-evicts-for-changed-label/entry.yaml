report: https://github.com/kubernetes/kubernetes/issues/124586
project: kubelet
fault: A restarted kubelet ends a running pod whose node no longer meets its `IgnoredDuringExecution` affinity
requirement: pod.survives-restart
point: run/kubelet-killed
reason: '^the pod is not Ready: .*NodeAffinity'
faulty:
  name: kubelet 1.36.3
  prepare: [build-kubectl]
