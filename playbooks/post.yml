---
- name: Give every master the users
  hosts: all
  any_errors_fatal: true
  roles:
    - users

- name: Add what the installer leaves out
  hosts: master_hosts[0]
  any_errors_fatal: true
  tasks:
    - name: Add the registry and the router
      ansible.builtin.include_role:
        name: hosted
      when: osc_adds_hosted

    - name: Make the installer's registry trust the site
      ansible.builtin.include_role:
        name: registry_trust
      when: not osc_adds_hosted

    - name: Add the examples
      ansible.builtin.include_role:
        name: examples
      when: osc_adds_hosted or osc_registry != osc_release_registry

- name: Hand over to the checks
  hosts: all
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
