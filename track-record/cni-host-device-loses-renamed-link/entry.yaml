report: https://github.com/containernetworking/plugins/issues/773
project: CNI plugins
fault: If the pod has renamed its device, the host-device plugin's DEL fails and does not give it back
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: 'the recover command .*failed to find .{1,2}eth0'
faulty:
  name: CNI plugins 1.10.0
  prepare: [build-cni-plugins, v1.10.0, main/host-device]
