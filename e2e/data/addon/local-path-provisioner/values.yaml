image: {repository: aftermath.local/local-path-provisioner, tag: built}
helperImage: {repository: registry.k8s.io/e2e-test-images/busybox, tag: 1.37.0-1}
