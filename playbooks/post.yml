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
    - name: Add the registry, the router and the examples
      ansible.builtin.include_role:
        name: "{{ role }}"
      loop: "{{ ['hosted', 'examples'] if osc_adds_hosted else [] }}"
      loop_control:
        loop_var: role

- name: Hand over to the checks
  hosts: all
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
