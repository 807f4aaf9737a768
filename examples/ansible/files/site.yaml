- hosts: all
  gather_facts: false
  vars: {ansible_python_interpreter: /usr/bin/python3, ansible_pipelining: true}
  tasks:
  - name: unpack
    ansible.builtin.shell:
      cmd: |
        set -e
        mkdir -p /opt/app/bin
        echo 'exec sleep infinity' >/opt/app/bin/serve
        chmod 755 /opt/app/bin/serve
        touch /opt/app/.unpacked
      # Ansible skips the task once this exists, so it must be the last thing that the task makes.
      creates: "{{ guard }}"
