---
- name: Prepare the hosts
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
    - hostname
    - base_packages
    - copies
    - role: firewall
      # The installer turns iptables on, whose stock rules let in only port 22.
      firewall_ports: "{{ [] if osc_ssh_port == 22 else [{'protocol': 'tcp', 'port': osc_ssh_port}] }}"
    - role: docker_storage
      when: osc_docker_disk.wanted
  post_tasks:
    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
