kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
- role: control-plane
- role: worker
{{- if not .Trial}}
- role: worker
{{- end}}
networking:
  disableDefaultCNI: true
  kubeProxyMode: none
# With no apiVersion, kind fits each patch to the node image's version of kubeadm.
kubeadmConfigPatches:
- |
  kind: InitConfiguration
  bootstrapTokens:
  - {token: "{{.Token}}", ttl: 0s}
  skipPhases: [preflight, addon/coredns, addon/kube-proxy]
- |
  kind: ClusterConfiguration
  etcd:
    local:
      extraArgs: {unsafe-no-fsync: "true"}
{{- if .Trial}}
  apiServer:
    extraVolumes: [{name: audit, hostPath: {{.AuditDir}}, mountPath: {{.AuditDir}}}]
    extraArgs:
{{- range $name, $value := .APIServerFlags}}
      {{$name}}: "{{$value}}"
{{- end}}
{{- end}}
  # On a loaded machine a lease can lapse, which would end its holder.
  scheduler:
    extraArgs: {leader-elect: "false"}
  controllerManager:
    extraArgs:
      leader-elect: "false"
      controllers: "*,bootstrapsigner,tokencleaner{{if .OwnApprover}},-csrapproving{{end}}"
- |
  kind: KubeletConfiguration
  failCgroupV1: false
  makeIPTablesUtilChains: false
