formatVersion: 1
pods:
- name: refused-once
  manifest: ./pod.yaml
  files: ./files
  setup: [./enable-nri.sh]
  check: [ls, /refused/pod]
intervals:
  default/wait-node: [10s, 250ms]
  default/wait-pod-gone: [20s, 250ms]
  default/wait-collection: [8s, 1s]
