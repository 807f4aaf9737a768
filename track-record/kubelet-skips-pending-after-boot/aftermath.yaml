formatVersion: 1
pods:
- name: slow-sidecar
  manifest: ./pod.yaml
  files: ./files
  check: [cat, /work/phase]
