report: https://github.com/containernetworking/plugins/issues/760
project: CNI plugins
fault: The DHCP daemon leaves its socket when it is stopped, and then cannot start again
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: '/run/cni/dhcp\.sock'
faulty:
  name: CNI plugins 1.0.1
  prepare: [build-cni-plugins, v1.0.1, ipam/dhcp]
fixed:
  name: CNI plugins 1.2.0
  prepare: [build-cni-plugins, v1.2.0, ipam/dhcp]
