formatVersion: 1
bootstraps:
- &playbook
  name: misplaced-creates
  files: ./files
  env: {LC_ALL: C.UTF-8}
  command: [ansible-playbook, --inventory, 'localhost,', --connection, local, site.yaml, --extra-vars, guard=/opt/app]
  stageLine: ^TASK \[(.+)\]
  maxPoints: 30
- <<: *playbook
  name: fixed
  command: [ansible-playbook, --inventory, 'localhost,', --connection, local, site.yaml, --extra-vars, guard=/opt/app/.unpacked]
