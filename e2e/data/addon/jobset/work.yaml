apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: example, namespace: work}
spec:
  replicatedJobs:
  - name: workers
    template:
      spec:
        template:
          spec:
            containers:
            - {name: worker, image: "registry.k8s.io/e2e-test-images/busybox:1.37.0-1", command: ["true"]}
