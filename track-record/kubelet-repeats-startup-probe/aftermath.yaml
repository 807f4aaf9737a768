formatVersion: 1
pods:
- name: startup-probe
  manifest: ./pod.yaml
intervals: {default/watch-quiet: [10s, 250ms]}
