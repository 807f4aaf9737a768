report: https://github.com/containernetworking/plugins/issues/685
project: CNI plugins
fault: DEL fails once the pod's network namespace is gone
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: 'the recover command .*failed to Statfs'
faulty:
  name: CNI plugins 1.0.1
  prepare: [build-cni-plugins, v1.0.1, main/ptp, ipam/host-local]
fixed:
  name: CNI plugins 1.2.0
  prepare: [build-cni-plugins, v1.2.0, main/ptp, ipam/host-local]
