report: https://github.com/containernetworking/plugins/issues/620
project: CNI plugins
fault: After a first ADD that did not finish, the bridge has no MAC address, and the next ADD fails
requirement: bootstrap.converges
point: start/SIGKILL after create /var/lib/cni/networks/example/lock
reason: 'could not set bridge''s mac'
faulty:
  name: CNI plugins 1.9.1
  prepare: [build-cni-plugins, v1.9.1, main/bridge, ipam/host-local]
fixed:
  name: CNI plugins 1.10.0
  prepare: [build-cni-plugins, v1.10.0, main/bridge, ipam/host-local]
