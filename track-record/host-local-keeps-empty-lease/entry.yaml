report: https://github.com/containernetworking/plugins/issues/498
project: CNI plugins
fault: host-local never frees the address of an empty lease file. Here a power cut empties it
requirement: pod.recovers-from-power-cut
focus: host-port
point: run/power-cut-keeping-names
reason: '^lease \S+ in network \S+, for container , once the pod was deleted'
tries: 3 # The kernel may have written the file by the time of the cut.
faulty:
  name: CNI plugins 1.9.1
