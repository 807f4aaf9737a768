name: node-rotation
order: 2
requirements:
- id: rotation.node-replaced
  level: core
  founding: true
  promise: A machine replaced under its old name gets a new Node, with a new UID and the new machine's identity, and it becomes Ready.
- id: rotation.old-pods-removed
  level: core
  founding: true
  promise: No pod of a replaced machine survives or starts on the new one, and workloads return to strength with new pods.
- id: rotation.node-already-gone
  level: core
  promise: No pod of a replaced machine survives when its Node was deleted just before the new machine came up.
- id: rotation.name-retired
  level: core
  promise: When the replacement has another name, the old Node and its pods go.
- id: rotation.reboot-keeps-node
  level: core
  promise: When the same instance reboots or asks for a new certificate, its Node and pods keep their UIDs.
- id: rotation.bystanders-untouched
  level: core
  promise: A replacement leaves alone the pods on other nodes and the new pods on the new machine.
- id: rotation.lookup-failure
  level: extended
  promise: Nothing is deleted while the instance-ID lookup fails, and the rotation completes afterwards.
- id: rotation.reaper-restart
  level: extended
  promise: A reaper that is killed between deleting the Node and deleting its pods still finishes.
