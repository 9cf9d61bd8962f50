---
- name: Prepare the hosts
  hosts: all
  # No host needs another here, so one with a slow mirror or disk holds up only itself.
  strategy: mitogen_free
  vars_prompt:
    - name: osc_subscription_secret
      prompt: osc secret
      default: ""
      unsafe: true
  environment: "{{ osc_proxy }}"
  roles:
    - site
    - sources
    - hostname
    - base_packages
    - copies
    - role: firewall
      firewall_ports: "{{ osc_ports }}"
    - role: docker_storage
      when: osc_docker_disk.wanted
    - role: registry_storage
      when: osc_registry_disk.wanted
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
