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
  textEdits:
  - {file: bootstrap/reset.sh, find: '--one-file-system "$state"', with: '--one-file-system "$state"/{finished,pki,signer-root,*.pid}'}
  catches:
  - {requirement: bootstrap.recover-is-clean, reason: '^file /var/lib/bootstrap/etcd/member/'}

- name: reference-with-reset
  about: the reference script, with reset.sh between tries
  sound: true
  config: *with-reset
  covers:
  - {requirement: bootstrap.recover-is-clean}
