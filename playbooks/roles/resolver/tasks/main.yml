---
- name: Keep cloud-init from rewriting the network's settings at boot
  ansible.builtin.copy:
    src: 90-osc-network.cfg
    dest: /etc/cloud/cloud.cfg.d/
    mode: "0644"

- name: Name the cluster's name server
  ansible.builtin.include_tasks: "{{ 'connection.yml' if osc_network_manager else 'file.yml' }}"

# The 3.1 installer would stop at a prompt that nobody sees.
- name: Check that the host's name resolves to its address
  ansible.builtin.shell: |
    for attempt in 1 2 3 4 5; do
      found=$(dig +short +time=2 +tries=1 {{ osc_hostname | quote }})
      [ "$found" != {{ osc_private_ip | quote }} ] || exit 0
      {{ 'sleep 1' if osc_network_manager else '' }}
    done
    echo "The name server answered '$found', not {{ osc_private_ip }}." >&2
    exit 1
  changed_when: false
