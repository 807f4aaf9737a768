# Preflight stays on, because it is what refuses a second try. It ignores only
# what describes the host and not this machine.
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration:
  criSocket: unix:///run/containerd/containerd.sock
  imagePullPolicy: Never
  ignorePreflightErrors: [SystemVerification, NumCPU, Mem, Swap, FileExisting-conntrack, FileExisting-crictl]
skipPhases: [addon/coredns, addon/kube-proxy]
# kubeadm waits for the API server inside its first call, which a busy machine needs longer for.
timeouts: {kubernetesAPICall: 4m}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: "@VERSION@"
encryptionAlgorithm: ECDSA-P256
dns: {disabled: true}
proxy: {disabled: true}
etcd:
  local:
    extraArgs:
    - {name: unsafe-no-fsync, value: "true"}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
cgroupRoot: /kubelet
failCgroupV1: false
failSwapOn: false
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", nodefs.inodesFree: "0%", imagefs.available: "0%"}
