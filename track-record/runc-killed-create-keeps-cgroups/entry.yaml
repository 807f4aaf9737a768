report: https://github.com/opencontainers/runc/issues/4534
project: runc
fault: If runc create is killed before it has saved its state, runc delete leaves the cgroups
requirement: bootstrap.recover-is-clean
point: start/SIGKILL after mkdir /run/hook-ran
reason: '/sleeper \(in '
faulty:
  name: runc 1.3.0
  prepare: [build-runc, v1.3.0]
fixed:
  name: runc 1.3.1
  prepare: [build-runc, v1.3.1]
