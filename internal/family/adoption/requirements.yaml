name: kcp-adoption
order: 5
requirements:
- id: adoption.machines-kept
  level: core
  founding: true
  promise: The KubeadmControlPlane adopts the same Machines, all up to date, creates and deletes none, and the Cluster is Available.
- id: adoption.secrets-owned
  level: core
  founding: true
  promise: The PKI Secrets pass to the KubeadmControlPlane, each bootstrap Secret stays with its KubeadmConfig, and no key changes.
- id: adoption.delete-is-clean
  level: core
  promise: Deleting an adopted Cluster leaves none of its objects.
- id: adoption.manages-afterwards
  level: extended
  promise: An adopted control plane scales from 1 to 3 and keeps the adopted Machine.
- id: adoption.refuses-version-skew
  level: extended
  promise: A Machine two minor versions away is not adopted, and an event says why.
- id: adoption.leaves-foreign-machines
  level: extended
  promise: A Machine with another controller or bootstrap kind is not taken.
- id: adoption.controller-restart
  level: extended
  promise: Killing the KubeadmControlPlane controller during adoption changes nothing in the outcome.
