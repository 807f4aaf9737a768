report: https://github.com/containernetworking/plugins/issues/1196
project: CNI plugins
fault: After a reboot, the host-device plugin's DEL does not free the pod's address
requirement: bootstrap.survives-power-cut
point: start/power-cut after success
reason: 'has been allocated to pod'
faulty:
  name: CNI plugins 1.10.0
  prepare: [build-cni-plugins, v1.10.0, main/host-device, ipam/host-local]
