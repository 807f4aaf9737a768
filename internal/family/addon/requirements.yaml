name: addon-lifecycle
order: 7
requirements:
- id: addon.uninstall-is-clean
  level: extended
  promise: After install, create, delete and uninstall, nothing of the add-on stays, in the API or on a node.
- id: addon.uninstall-in-use
  level: extended
  promise: Uninstalled while its objects exist, or after their namespace was deleted, an add-on either refuses and keeps working, or goes and leaves nothing stuck.
- id: addon.reinstalls
  level: extended
  promise: Installed again after an uninstall, also of an install that was killed part-way, an add-on works, and the state is as after the first install.
- id: addon.survives-crash
  level: extended
  promise: With its controller killed after any of its writes, the state after create and after delete is the undisturbed one.
- id: addon.spares-others
  level: extended
  promise: An add-on's uninstall removes or changes nothing that was there before.
