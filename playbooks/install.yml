---
- name: Let the master log in to every host
  hosts: all
  any_errors_fatal: true
  roles:
    - installer_access

- name: Start the installer
  hosts: master_hosts[0]
  roles:
    - role: installer_source
      environment: "{{ osc_proxy }}"
    - role: master_loopback
      when: osc_loopback | length > 0
    - installer

- name: Hand over to the installer
  hosts: all
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
