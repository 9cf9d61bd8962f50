---
- name: Take nodes out of the cluster
  hosts: all
  roles:
    - retire
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
