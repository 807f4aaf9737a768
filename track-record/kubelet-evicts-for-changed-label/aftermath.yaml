formatVersion: 1
pods:
- name: changed-label
  manifest: ./pod.yaml
  files: ./files
intervals: {default/wait-collection: [20s, 1s]}
