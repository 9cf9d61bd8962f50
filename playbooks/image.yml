---
- name: Bake a base image
  hosts: all
  vars_prompt:
    - name: osc_subscription_secret
      prompt: osc secret
      default: ""
      unsafe: true
  environment: "{{ osc_proxy }}"
  roles:
    - site
    - sources
    - updates
    - base_packages
    - installer_source
    - bake
    - seal
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
