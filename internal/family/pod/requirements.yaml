name: pod-restart
order: 8
requirements:
- id: pod.survives-restart
  level: extended
  promise: A running pod keeps its containers, readiness, address, mounts and data when kubelet or the runtime is killed, also while its claim is being deleted. After a kill of its shim, or during its start, it becomes Ready with its data and nothing doubled.
- id: pod.recovers-from-power-cut
  level: extended
  promise: After a power cut while a pod starts, runs or ends, it is Ready or gone as the API says, and its node holds nothing twice.
- id: pod.node-clean
  level: extended
  promise: Nothing of a deleted pod stays on its node, also when kubelet, the runtime or its shim was killed during its start, its run or its end.
