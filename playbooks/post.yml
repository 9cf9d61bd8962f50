---
- name: Make room for the registry
  hosts: infra_hosts
  any_errors_fatal: true
  roles:
    - registry_storage

- name: Add what the installer leaves out
  hosts: master_hosts[0]
  any_errors_fatal: true
  roles:
    - users
    - hosted
    - examples

- name: Hand over to the checks
  hosts: all
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
