report: https://github.com/containernetworking/plugins/issues/810
project: CNI plugins
fault: A DEL that names no network namespace leaves the pod's masquerading chain and rules
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: 'nat chain CNI-[0-9a-f]{24}'
faulty:
  name: CNI plugins 1.10.0
  prepare: [build-cni-plugins, v1.10.0, main/bridge, ipam/host-local]
