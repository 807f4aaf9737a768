report: https://github.com/kubernetes/kubernetes/issues/135698
project: kubelet
fault: A pod that is deleted by force while kubelet is down keeps its hostPath subPath mounts for good
requirement: subpath.kubelet-down
focus: force
reason: '^mount .*/volume-subpaths/host-outer/'
faulty:
  name: kubelet 1.36.3
