---
- name: Serve the cluster's zone
  hosts: dns_hosts
  any_errors_fatal: true
  roles:
    - name_server

- name: Resolve names through the cluster's name server
  hosts: all
  roles:
    - resolver
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
