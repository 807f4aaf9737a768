report: https://github.com/containernetworking/plugins/pull/892
project: CNI plugins
fault: The sbr plugin's DEL fails once the pod's link is gone, so a DEL cannot be repeated
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: 'the recover command .*Failed to get link eth0'
faulty:
  name: CNI plugins 1.2.0
  prepare: [build-cni-plugins, v1.2.0, meta/sbr, main/macvlan, ipam/host-local]
fixed:
  name: CNI plugins 1.3.0
  prepare: [build-cni-plugins, v1.3.0, meta/sbr, main/macvlan, ipam/host-local]
