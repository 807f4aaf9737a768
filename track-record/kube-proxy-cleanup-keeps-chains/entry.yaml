report: https://github.com/kubernetes/kubernetes/pull/131243
project: kube-proxy
fault: '`kube-proxy --cleanup` leaves some of its iptables chains'
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: '^firewall .* chain KUBE-(PROXY-CANARY|MARK-MASQ)'
faulty:
  name: kube-proxy 1.33.4
  conda: [kubernetes-node=1.33.4]
  prepare: [sh, -ec, 'cp "$(command -v kube-proxy)" files/']
fixed:
  name: kube-proxy 1.34.3
  conda: [kubernetes-node=1.34.3]
  prepare: [sh, -ec, 'cp "$(command -v kube-proxy)" files/']
