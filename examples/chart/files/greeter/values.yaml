# Every node has this image. List an archive of your own under "images" in aftermath.yaml.
image: registry.k8s.io/e2e-test-images/busybox:1.37.0-1
