# A template of the kcp-adoption flavor for Cluster API Provider AWS.
# NOT RUN against an AWS account: its AWS fields were only checked against that
# provider's API types, templates and book. Each cluster made from it costs money.
#
# The management cluster needs the provider, and the account the IAM stack of
# "clusterawsadm bootstrap iam create-cloudformation-stack".
#
#   AWS_REGION            where to run
#   KUBERNETES_VERSION    one for which that region has a Cluster API image
#   CNI_MANIFEST_URL      a CNI for 192.168.0.0/16; the default security groups suit Calico
#   AWS_CCM_MANIFEST_URL  the AWS cloud controller manager, with its RBAC
#   AWS_CONTROL_PLANE_MACHINE_TYPE, AWS_SSH_KEY_NAME  optional
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSCluster
metadata:
  name: ${CLUSTER_NAME}
  labels: {kcp-adoption.step1: ""}
spec:
  region: ${AWS_REGION}
  sshKeyName: ${AWS_SSH_KEY_NAME:=""}
  controlPlaneLoadBalancer: {loadBalancerType: nlb, healthCheckProtocol: HTTPS}
  network:
    # Each zone takes a NAT gateway and an Elastic IP, and several clusters run at once.
    vpc: {availabilityZoneUsageLimit: 1}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
  labels: {kcp-adoption.step1: ""}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: "${CLUSTER_NAME}"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachine
metadata:
  name: ${CLUSTER_NAME}-first
  labels: {kcp-adoption.step1: "", cluster.x-k8s.io/control-plane: ""}
spec:
  instanceType: ${AWS_CONTROL_PLANE_MACHINE_TYPE:=t3.large}
  iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
  sshKeyName: ${AWS_SSH_KEY_NAME:=""}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: ${CLUSTER_NAME}-first
  labels: {kcp-adoption.step1: "", cluster.x-k8s.io/control-plane: ""}
spec:
  clusterConfiguration:
    # kube-apiserver has had no such flag since 1.33.
    controllerManager:
      extraArgs: [{name: cloud-provider, value: external}]
  initConfiguration:
    nodeRegistration:
      name: "{{ ds.meta_data.local_hostname }}"
      kubeletExtraArgs: [{name: cloud-provider, value: external}]
  # Without these two a Node gets no provider ID, and never becomes Ready.
  postKubeadmCommands:
  - kubectl --kubeconfig /etc/kubernetes/admin.conf apply -f '${CNI_MANIFEST_URL}' -f '${AWS_CCM_MANIFEST_URL}'
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: ${CLUSTER_NAME}-first
  labels: {kcp-adoption.step1: "", cluster.x-k8s.io/control-plane: ""}
spec:
  clusterName: ${CLUSTER_NAME}
  version: ${KUBERNETES_VERSION}
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: "${CLUSTER_NAME}-first"}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: "${CLUSTER_NAME}-first"}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
  labels: {kcp-adoption.step2: ""}
spec:
  template:
    spec:
      instanceType: ${AWS_CONTROL_PLANE_MACHINE_TYPE:=t3.large}
      iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io
      sshKeyName: ${AWS_SSH_KEY_NAME:=""}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
  labels: {kcp-adoption.step2: ""}
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachineTemplate, name: "${CLUSTER_NAME}-control-plane"}
  # This must describe the hand-made KubeadmConfig, or the Machine is replaced.
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs: [{name: cloud-provider, value: external}]
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.local_hostname }}"
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
    postKubeadmCommands:
    - kubectl --kubeconfig /etc/kubernetes/admin.conf apply -f '${CNI_MANIFEST_URL}' -f '${AWS_CCM_MANIFEST_URL}'
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
  labels: {kcp-adoption.step2: ""}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.168.0.0/16]}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSCluster, name: "${CLUSTER_NAME}"}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: "${CLUSTER_NAME}-control-plane"}
