report: https://github.com/kubernetes/kubernetes/issues/100277
project: kubelet
fault: A restarted kubelet marks a healthy pod as not Ready until its readiness probe has run again
requirement: pod.survives-restart
point: run/kubelet-killed
reason: '^the pod was not Ready for a time'
faulty:
  name: kubelet 1.34.3
  conda: [kubernetes-node=1.34.3]
fixed:
  name: kubelet 1.36.3
