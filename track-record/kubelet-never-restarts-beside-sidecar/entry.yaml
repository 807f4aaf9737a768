report: https://github.com/kubernetes/kubernetes/pull/137146
project: kubelet
fault: A restarted kubelet never starts a crashed container again if its pod has a sidecar with a startup probe
requirement: pod.survives-restart
point: 'start/kubelet-killed after kubelet: link /var/log/containers/crashes-once_NAMESPACE_app-*.log'
reason: '^the pod is not Ready: .*container sidecar running, container app ended with 1'
faulty:
  name: kubelet 1.35.0
  modules: [k8s.io/kubernetes@v1.35.0]
fixed:
  name: kubelet 1.36.3
