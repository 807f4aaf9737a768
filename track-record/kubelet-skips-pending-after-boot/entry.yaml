report: https://github.com/kubernetes/kubernetes/issues/127793
project: kubelet
fault: After a boot, a pod whose sidecar is still starting has the phase Running in place of Pending
requirement: pod.recovers-from-power-cut
point: run/power-cut after sync
reason: '^the check prints "Running", and not "Pending'
faulty:
  name: kubelet 1.32.2
  conda: [kubernetes-node=1.32.2, kubernetes-server=1.32.2]
  prepare: [build-kubectl]
fixed:
  name: kubelet 1.36.3
  prepare: [build-kubectl]
