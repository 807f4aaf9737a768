# yaml-language-server: $schema=schema.json
#
# The cluster of your current kubeconfig context. As it stands this makes a few
# namespaces and pods, removes them, and disturbs no node. See docs/existing.md.
formatVersion: 1
provider: existing
# existing:
#   kubeconfig: ./kubeconfig
#   context: staging
#   nodeSelector: pool=linux        # judge only these nodes
#   disposableNodes: pool=e2e       # the suite may stop these nodes' kubelets, and run scratch machines on them
#   replace: [./gce.sh, replace]    # gce.yaml, ec2.yaml and azure.yaml are whole examples
#   reboot: [./gce.sh, reboot]
#   instanceID: [./gce.sh, instance-id]
# adoption:
#   template: ./cluster-template-kcp-adoption.yaml
