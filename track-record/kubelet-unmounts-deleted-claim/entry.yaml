report: https://github.com/kubernetes/kubernetes/pull/130335
project: kubelet
fault: Restarted while a running pod's claim is being deleted, kubelet unmounts the pod's volume
requirement: pod.survives-restart
focus: local-volume
point: run/kubelet-killed after delete claim
reason: '^mount .*/volumes/kubernetes\.io~local-volume/.*\(removed\)'
faulty:
  name: kubelet 1.32.2
  conda: [kubernetes-node=1.32.2]
fixed:
  name: kubelet 1.36.3
