report: https://github.com/kubernetes/kubernetes/issues/133579
project: kubelet
fault: A restarted kubelet runs the startup probe of a running container again
requirement: pod.survives-restart
point: run/kubelet-killed
reason: 'Startup probe failed: mkdir: .*File exists'
faulty:
  name: kubelet 1.34.3
  conda: [kubernetes-node=1.34.3]
fixed:
  name: kubelet 1.36.3
