# yaml-language-server: $schema=schema.json
#
# A cluster on Amazon EC2, with its disposable nodes in an Auto Scaling group and
# named by their private DNS names. It needs the aws command, signed in, and new
# enough to know --skip-os-shutdown. A reboot stops and starts the instance, with
# the group's health checks suspended meanwhile, so its disks must be on EBS.
#
# It has not run against an account. It destroys and reboots the machines of the
# nodes that disposableNodes selects. Their replacements must get that label too.
formatVersion: 1
provider: existing
existing:
  disposableNodes: pool=e2e
  replace: [./ec2.sh, replace]
  reboot: [./ec2.sh, reboot]
  instanceID: [./ec2.sh, instance-id]
intervals:
  default/wait-pod: [10m, 2s]      # the first scratch machine pulls a large image
  default/wait-start: [5m, 1s]
  default/wait-residue: [2m, 1s]
  default/wait-node: [15m, 5s]
  default/wait-rotation: [5m, 2s]
  default/wait-machines: [30m, 10s] # also the limit of each replace or reboot command
  default/wait-adoption: [10m, 5s]
  default/wait-delete: [30m, 10s]
  default/watch-quiet: [15s, 1s]
