name: process-leak
order: 1
requirements:
- id: leak.failed-start
  level: core
  founding: true
  promise: A failed start ends by itself, without a crash, and leaves no process or listening socket, also the second time.
- id: leak.clean-stop
  level: core
  promise: A launcher that is ready and gets SIGTERM leaves no residue of any kind.
- id: leak.interrupted
  level: core
  promise: SIGINT or SIGTERM during start-up leaves no process.
- id: leak.failed-start-files
  level: extended
  promise: A failed start leaves no file.
- id: leak.late-failure
  level: extended
  promise: A failure after the control plane is up leaves no process.
- id: leak.parent-killed
  level: extended
  promise: SIGKILL to the launcher takes its children too.
- id: leak.spares-others
  level: extended
  promise: Starting and stopping removes, ends or changes nothing that was there before.
