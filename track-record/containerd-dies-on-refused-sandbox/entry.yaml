report: https://github.com/containerd/containerd/issues/13609
project: containerd
fault: After an NRI plugin has refused a sandbox, two records share its name, and containerd cannot start again
requirement: pod.survives-restart
point: run/runtime-killed
reason: '^the runtime does not stay up'
faulty:
  name: containerd 2.2.1
  modules: [github.com/containerd/containerd/v2@v2.2.1]
  prepare: [./build.sh]
fixed:
  name: containerd 2.3.7
  prepare: [./build.sh]
