- name: envtest-v0.11.2
  about: envtest v0.11.2, which leaves etcd running when kube-apiserver cannot start
  byName: true # Not every module proxy serves this release.
  config: |
    formatVersion: 1
    launchers: [{builtin: envtest-v0.11.2}]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: leak.failed-start, focus: no-default-route, reason: '^process etcd \(pid '}

- name: envtest-v0.24.1
  about: envtest v0.24.1, as released
  config: &quick |
    formatVersion: 1
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: leak.failed-start-files, focus: no-default-route, reason: '^file /tmp/k8s_test_framework_\d+/.*\.key '}
  - {requirement: leak.late-failure, reason: '^process kube-apiserver \(pid '}
  - {requirement: leak.parent-killed, reason: '^process kube-apiserver \(pid '}

- name: envtest-keeps-etcd
  about: an envtest that leaves etcd running when kube-apiserver cannot start, as v0.11.2 did
  config: *quick
  edits:
  - program: envtest-launcher
    module: sigs.k8s.io/controller-runtime
    file: pkg/internal/testing/controlplane/plane.go
    func: Start
    node: statement
    mentions: f.Etcd.Stop
    with: ""
  catches:
  - {requirement: leak.failed-start, focus: no-default-route, reason: '^process etcd \(pid '}

- name: launcher-skips-stop
  about: a launcher that skips Stop
  config: *quick
  edits:
  - {program: envtest-launcher, file: internal/cmd/launcher/main.go, func: run, node: call, mentions: environment.Stop, with: "nil"}
  catches:
  - {requirement: leak.clean-stop, reason: '^process kube-apiserver \(pid '}

- name: launcher-without-signal-handler
  about: a launcher with no signal handler
  config: *quick
  edits:
  - program: envtest-launcher
    file: internal/cmd/launcher/main.go
    func: run
    node: call
    mentions: signal.NotifyContext
    with: context.WithCancel(context.Background())
  catches:
  - {requirement: leak.interrupted, reason: '^process etcd \(pid '}

- name: corrected-launcher
  about: envtest v0.24.1 with a temporary folder of its own, a parent-death signal, and Stop after a failed Start
  sound: true
  edits:
  - program: envtest-launcher
    file: internal/cmd/launcher/main.go
    func: run
    node: statement
    mentions: ErrorIfCRDPathMissing
    imports: [path/filepath, runtime]
    with: |
      // The signal comes when the thread that started a program ends.
      runtime.LockOSThread()
      own, err := os.MkdirTemp("", "launcher-")
      if err != nil {
        return err
      }
      defer os.RemoveAll(own)
      os.Setenv("TMPDIR", own)
      for name, variable := range map[string]string{"etcd": "TEST_ASSET_ETCD", "kube-apiserver": "TEST_ASSET_KUBE_APISERVER"} {
        script := fmt.Sprintf("#!/bin/sh\nexec setpriv --pdeathsig KILL \"$KUBEBUILDER_ASSETS/%s\" \"$@\"\n", name)
        if err := os.WriteFile(filepath.Join(own, name), []byte(script), 0o755); err != nil {
          return err
        }
        os.Setenv(variable, filepath.Join(own, name))
      }
      $0
      defer environment.Stop()
  covers:
  - {requirement: leak.failed-start-files, focus: no-default-route}
  - {requirement: leak.late-failure}
  - {requirement: leak.parent-killed}

- name: launcher-kills-by-name
  about: a launcher that ends every process called etcd
  config: *quick
  edits:
  - program: envtest-launcher
    file: internal/cmd/launcher/main.go
    func: run
    node: statement
    mentions: stopping.Done
    imports: [path/filepath]
    with: |
      $0
      defer func() {
        names, _ := filepath.Glob("/proc/*/comm")
        for _, file := range names {
          var pid int
          fmt.Sscanf(file, "/proc/%d/comm", &pid)
          if name, _ := os.ReadFile(file); string(name) == "etcd\n" {
            syscall.Kill(pid, syscall.SIGKILL)
          }
        }
      }()
  catches:
  - {requirement: leak.spares-others, reason: '^process etcd \(pid \d+\) .*bystander: ended$'}
