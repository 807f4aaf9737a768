report: https://github.com/opencontainers/runc/issues/3134
project: runc
fault: On cgroup v1, a forced delete of a paused container fails and leaves it
requirement: bootstrap.recover-is-clean
point: undisturbed
reason: 'container init still running'
faulty:
  name: runc 1.0.2
  prepare: [build-runc, v1.0.2]
fixed:
  name: runc 1.1.0
  prepare: [build-runc, v1.1.0]
