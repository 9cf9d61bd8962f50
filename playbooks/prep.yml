---
- name: Ask the sources
  hosts: all
  # No host needs another here, so one with a slow mirror or disk holds up only itself.
  strategy: mitogen_free
  vars_prompt:
    - name: osc_subscription_secret
      prompt: osc secret
      default: ""
      unsafe: true
  environment: "{{ osc_proxy }}"
  tasks:
    - name: Set the site's CAs and proxy
      ansible.builtin.import_role:
        name: site

    # They may hold a repo, a key or a registry's certificate. The second copy follows the packages.
    - name: Bring the user's files
      ansible.builtin.include_role:
        name: copies
      when: (osc_etcd_files + osc_node_files + osc_master_files) | length > 0

    - name: Set up and probe the sources
      ansible.builtin.import_role:
        name: sources

- name: Prepare the hosts
  hosts: all
  strategy: mitogen_free
  environment: "{{ osc_proxy }}"
  pre_tasks:
    # Only the master asks for some things. If it cannot have them, nobody starts slow work.
    - name: Stop if the master's probe failed
      ansible.builtin.meta: end_host
      when: groups.master_hosts | length > 0 and hostvars[groups.master_hosts[0]].sources_probe.failed | default(false)
  roles:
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
    - name: Try a container
      ansible.builtin.include_role:
        name: container_trial
      vars:
        container_trial_version: "{{ (sources_probe.stdout | from_json).version }}"
      when: osc_trial_image != '' and (sources_probe.stdout | from_json).version != ''

    - name: Report the hosts that finished
      ansible.builtin.import_tasks: tasks/finished.yml
