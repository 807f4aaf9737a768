report: https://github.com/kubernetes-sigs/controller-runtime/issues/3271
project: controller-runtime
fault: envtest's `Stop` panics if the set-up failed before etcd was started
requirement: leak.failed-start
focus: apiserver-missing
reason: '^the launcher crashed: panic: runtime error: invalid memory address'
faulty:
  name: controller-runtime 0.21.0
  prepare: [build-envtest-launcher, v0.21.0]
fixed:
  name: controller-runtime 0.24.1
  prepare: [build-envtest-launcher, v0.24.1]
