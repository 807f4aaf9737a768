# A pod with a local volume, which setup mounts. Raise maxPoints to crash its start and its end too.
#
#   make e2e E2E_CONF_FILE=examples/pod/aftermath.yaml GINKGO_LABEL_FILTER=pod-restart
formatVersion: 1
pods:
- name: store
  manifest: ./pod.yaml
  setup: [sh, -ec, 'mkdir -p /srv/disk/store /mnt/disk; mountpoint -q /mnt/disk || mount --bind /srv/disk /mnt/disk']
  check: [cat, /data/table]
  maxPoints: 1
