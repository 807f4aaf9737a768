name: bootstrap-retry
order: 3
requirements:
- id: bootstrap.converges
  level: core
  founding: true
  promise: After a crash the retry succeeds, reaches the undisturbed run's end state and stays there, and changes no kept file.
- id: bootstrap.helper-torn-down
  level: core
  founding: true
  promise: The temporary helper is gone after a failure, after SIGTERM and after success.
- id: bootstrap.helper-stays-down
  level: core
  founding: true
  promise: Once the last stage that needs the helper has finished, no retry starts it again, however briefly.
- id: bootstrap.quiet-retry
  level: core
  founding: true
  promise: A retry that succeeds prints no error line.
- id: bootstrap.rerun-is-harmless
  level: extended
  promise: Run again after success, a bootstrap may refuse, but restarts and changes nothing.
- id: bootstrap.recover-is-clean
  level: extended
  promise: After the recovery step the machine is as before the first try, but for what the subject documents.
- id: bootstrap.spares-others
  level: extended
  promise: The recovery step removes, ends or changes nothing that was there before, apart from what the bootstrap itself changes.
- id: bootstrap.survives-power-cut
  level: extended
  promise: After a power cut at any step, or just after success, a retry reaches the undisturbed run's end state.
