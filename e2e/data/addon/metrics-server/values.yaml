image: {repository: aftermath.local/metrics-server, tag: built}
# On kind, kubelet signs its own serving certificate.
args: [--kubelet-insecure-tls]
