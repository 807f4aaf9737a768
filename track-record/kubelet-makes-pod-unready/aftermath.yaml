formatVersion: 1
pods:
- name: readiness-probe
  manifest: ./pod.yaml
intervals: {default/watch-quiet: [10s, 250ms]}
