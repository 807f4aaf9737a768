- name: kubeadm-without-reset
  about: kubeadm init, retried without kubeadm reset
  config: |
    formatVersion: 1
    bootstraps:
    - name: kubeadm
      kubeadm: true
      command: [kubeadm, init, --config, /etc/aftermath/kubeadm.yaml]
      stageLine: '^\[([a-z-]+)\] '
      errorLine: '\[ERROR '
      points: [kubelet-start/SIGKILL]
  catches:
  - {requirement: bootstrap.converges, focus: kubeadm, reason: '^outcome the retry ended with exit code 1 in stage preflight: .*manifests.* already exists'}

- name: script-finishes-early
  about: a script that marks a stage as finished before its work
  config: &killed-early |
    formatVersion: 1
    bootstraps: [{builtin: reference, points: [certificates/SIGKILL]}]
    intervals: {default/wait-residue: [5s, 100ms]}
  textEdits:
  - file: bootstrap/bootstrap.sh
    find: "if ! finished certificates; then\n"
    with: "if ! finished certificates; then\n  finish certificates\n"
  catches:
  - {requirement: bootstrap.converges, focus: reference, reason: '^outcome the retry ended with exit code 1 in stage etcd: .*etcd\.crt: no such file'}

- name: script-trips-on-helper
  about: a script that does not expect the signer of an earlier try
  config: *killed-early
  textEdits:
  - {file: bootstrap/bootstrap.sh, find: "  remove_signer # from an earlier try\n", with: ""}
  catches:
  - {requirement: bootstrap.converges, focus: reference, reason: '^outcome the retry ended with exit code 1 in stage signer: .*Text file busy'}

- name: script-without-sync
  about: a script that marks a stage as finished before its files are on the disk
  config: |
    formatVersion: 1
    bootstraps:
    - builtin: reference
      points: [certificates/power-cut-keeping-names after create /var/lib/bootstrap/finished/certificates]
    intervals: {default/wait-residue: [5s, 100ms]}
  textEdits:
  - {file: bootstrap/bootstrap.sh, find: 'sync --file-system "$state"; ', with: ""}
  catches:
  - {requirement: bootstrap.survives-power-cut, focus: reference, reason: '^outcome the retry ended .*/pki/ca\.crt holds no certificate'}

- name: script-without-trap
  about: a script with no trap
  config: |
    formatVersion: 1
    bootstraps: [{builtin: reference, points: [certificates/SIGTERM]}]
    intervals: {default/wait-residue: [5s, 100ms]}
  textEdits:
  - {file: bootstrap/bootstrap.sh, find: "trap remove_signer EXIT\n", with: ""}
  catches:
  - {requirement: bootstrap.helper-torn-down, focus: reference, case: certificates/SIGTERM, reason: '^process signer \(pid \d+\) serve '}

- name: script-restarts-signer
  about: a script that starts its signer on every try, as OpenShift's bootkube.sh did
  config: |
    formatVersion: 1
    bootstraps: [{builtin: reference, points: [kube-apiserver/SIGKILL]}]
    intervals: {default/wait-residue: [5s, 100ms]}
  textEdits:
  - {file: bootstrap/bootstrap.sh, find: "if ! finished etcd; then", with: "if true; then"}
  catches:
  - {requirement: bootstrap.helper-stays-down, focus: reference, case: kube-apiserver/SIGKILL, reason: '^process signer \(pid \d+\) serve .*: started '}

- name: script-removes-absent-signer
  about: a script that removes a signer that is not there, as OpenShift's bootkube.sh did
  config: *killed-early
  textEdits:
  - {file: bootstrap/common.sh, find: "  if has_line signer \"$containers\"; then\n    ctr containers delete signer\n  fi\n", with: "  ctr containers delete signer || true\n"}
  catches:
  - {requirement: bootstrap.quiet-retry, focus: reference, reason: '^output .*signer.* not found'}

- name: script-without-markers
  about: a script that does not mark its finished stages
  config: *killed-early
  textEdits:
  - {file: bootstrap/bootstrap.sh, find: ': >"$state/finished/$1"', with: ":"}
  catches:
  - {requirement: bootstrap.rerun-is-harmless, focus: reference, reason: '^file /var/lib/bootstrap/pki/ca\.crt \(kept, but changed\)'}

- name: reset-leaves-etcd-data
  about: a reset that leaves etcd's data
  config: &with-reset |
    formatVersion: 1
    bootstraps: [{builtin: reference-with-reset}]
    intervals: {default/wait-residue: [5s, 100ms]}
  textEdits:
  - {file: bootstrap/reset.sh, find: '--one-file-system "$state"', with: '--one-file-system "$state"/{finished,pki,signer-root,*.pid}'}
  catches:
  - {requirement: bootstrap.recover-is-clean, reason: '^file /var/lib/bootstrap/etcd/member/'}

- name: reset-empties-tmp
  about: a reset that empties /tmp
  config: *with-reset
  textEdits:
  - {file: bootstrap/reset.sh, find: '--one-file-system "$state"', with: '--one-file-system "$state" /tmp/*'}
  catches:
  - {requirement: bootstrap.spares-others, reason: '^file /tmp/bystander\.txt .*: removed$'}

- name: leaves-firewall
  about: an installer whose uninstall forgets an IPv6 chain
  config: |
    formatVersion: 1
    bootstraps:
    - name: mine
      command: [sh, -ec, 'echo stage one; ip6tables --new-chain APP || ip6tables --list APP']
      stageLine: ^stage (\S+)
      recover: ["true"]
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: bootstrap.recover-is-clean, case: undisturbed, reason: '^firewall .*chain APP'}

- name: leaves-route
  about: an installer whose uninstall forgets a route in a table of its own
  config: |
    formatVersion: 1
    bootstraps:
    - name: mine
      command: [sh, -ec, 'echo stage one; ip route replace blackhole 192.0.2.0/24 table 77']
      stageLine: ^stage (\S+)
      recover: ["true"]
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: bootstrap.recover-is-clean, case: undisturbed, reason: '^route blackhole 192\.0\.2\.0/24 table 77'}

- name: leaves-address
  about: an installer whose uninstall forgets an address on a link
  config: |
    formatVersion: 1
    bootstraps:
    - name: mine
      command: [sh, -ec, 'echo stage one; ip address replace 192.0.2.7/32 dev lo']
      stageLine: ^stage (\S+)
      recover: ["true"]
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: bootstrap.recover-is-clean, case: undisturbed, reason: '^address 192\.0\.2\.7/32 on lo'}

- name: leaves-sysctl
  about: an installer whose uninstall forgets a sysctl
  config: |
    formatVersion: 1
    bootstraps:
    - name: mine
      command: [sh, -ec, 'echo stage one; echo 7 >/proc/sys/net/ipv4/ip_default_ttl']
      stageLine: ^stage (\S+)
      recover: ["true"]
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: bootstrap.recover-is-clean, case: undisturbed, reason: '^sysctl net\.ipv4\.ip_default_ttl = 7'}

- name: leaves-ipc
  about: an installer whose uninstall forgets a System V segment
  config: |
    formatVersion: 1
    bootstraps:
    - name: mine
      command: [sh, -ec, 'echo stage one; ipcmk --shmem 4096']
      stageLine: ^stage (\S+)
      recover: ["true"]
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: bootstrap.recover-is-clean, case: undisturbed, reason: '^ipc '}

- name: leaves-loop
  about: an installer whose uninstall forgets a loop device
  config: |
    formatVersion: 1
    bootstraps:
    - name: mine
      command:
      - sh
      - -ec
      - |
        echo stage one
        # The crash comes here, where it cannot leave a device attached.
        sleep 0
        echo stage two
        [ ! -e /var/lib/disk ] || exit 0
        truncate --size 1M /var/lib/disk
        mknod /dev/loop-control c 10 237
        loop=$(losetup --find); loop=${loop%% *}
        mknod "$loop" b 7 "${loop#/dev/loop}"
        # The device is the host's. Detached while it is open, it goes with the machine.
        exec 3<"$loop"
        losetup "$loop" /var/lib/disk
        setsid --fork sleep infinity <&3
        losetup --detach "$loop"
      stageLine: ^stage (\S+)
      recover: ["true"]
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: bootstrap.recover-is-clean, case: undisturbed, reason: '^loop .*/var/lib/disk'}

- name: leaves-snapshot
  about: an installer whose uninstall forgets a snapshot in containerd
  config: |
    formatVersion: 1
    bootstraps:
    - name: mine
      command: [sh, -ec, 'echo stage one; ctr snapshots info app || ctr snapshots prepare app']
      stageLine: ^stage (\S+)
      recover: ["true"]
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: bootstrap.recover-is-clean, case: undisturbed, reason: '^file /var/lib/containerd/.*/snapshots/'}

- name: makes-garbage
  about: uninstalls that turn their own snapshot, or another's, into garbage that containerd has yet to collect
  config: |
    formatVersion: 1
    bootstraps:
    - name: mine
      command: [sh, -ec, 'echo stage one; ctr snapshots prepare app; echo stage two; sleep 1']
      stageLine: ^stage (\S+)
      recover: [ctr, snapshots, label, app, containerd.io/gc.root=]
      points: [two/SIGKILL]
    - name: careless
      setup: [ctr, snapshots, prepare, other]
      command: [sh, -ec, 'echo stage one; sleep 1']
      stageLine: ^stage (\S+)
      recover: [ctr, snapshots, label, other, containerd.io/gc.root=]
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  catches:
  - {requirement: bootstrap.converges, reason: '^outcome the retry .*already exists'}
  - {requirement: bootstrap.spares-others, focus: careless, case: undisturbed, reason: '^file /var/lib/containerd/.*/snapshots/.*removed'}

- name: reference-with-reset
  about: the reference script, with reset.sh between tries
  sound: true
  config: |
    formatVersion: 1
    bootstraps:
    - builtin: reference-with-reset
    # Without its label a snapshot is garbage, but nothing sets a collection off.
    - name: frees-old-snapshot
      setup: [ctr, snapshots, prepare, old]
      command: [sh, -ec, 'echo stage one; ctr snapshots label old containerd.io/gc.root= || true; sleep 1']
      stageLine: ^stage (\S+)
      recover: ['true']
      points: [one/SIGKILL]
    - name: frees-snapshot
      setup: [sh, -ec, 'ctr snapshots prepare old; ctr snapshots label old containerd.io/gc.root=']
      command: [sh, -ec, 'echo stage one; ctr snapshots info app || ctr snapshots prepare app']
      stageLine: ^stage (\S+)
      recover: [sh, -c, '! ctr snapshots info app || ctr snapshots label app containerd.io/gc.root=']
      points: [one/SIGKILL]
    intervals: {default/wait-residue: [5s, 100ms]}
  covers:
  - {requirement: bootstrap.recover-is-clean}
  - {requirement: bootstrap.spares-others}
