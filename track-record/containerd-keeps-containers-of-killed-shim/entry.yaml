report: https://github.com/containerd/containerd/issues/10727
project: containerd
fault: After a kill of the shim, the pod's old containers run on beside their successors
requirement: pod.survives-restart
focus: sidecar
point: run/shim-killed
reason: '^process .*, in a container that the runtime no longer has'
faulty:
  name: containerd 2.3.7
