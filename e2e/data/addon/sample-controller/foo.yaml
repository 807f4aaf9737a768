# With no replicas, its Deployment needs no image.
apiVersion: samplecontroller.k8s.io/v1alpha1
kind: Foo
metadata: {name: example, namespace: foos}
spec: {deploymentName: example, replicas: 0}
