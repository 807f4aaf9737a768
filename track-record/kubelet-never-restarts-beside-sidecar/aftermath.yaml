formatVersion: 1
pods:
- name: crashes-once
  manifest: ./pod.yaml
intervals:
  default/wait-pod: [90s, 250ms]
  default/wait-collection: [20s, 1s]
