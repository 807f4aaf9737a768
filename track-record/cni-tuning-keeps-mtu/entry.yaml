report: https://github.com/containernetworking/plugins/issues/493
project: CNI plugins
fault: The tuning plugin's DEL undoes nothing, so a device returns to the host with the pod's MTU
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: 'card\b.*mtu.*1400'
faulty:
  name: CNI plugins 0.8.6
  prepare: [build-cni-plugins, v0.8.6, meta/tuning, main/host-device]
fixed:
  name: CNI plugins 0.9.1
  prepare: [build-cni-plugins, v0.9.1, meta/tuning, main/host-device]
