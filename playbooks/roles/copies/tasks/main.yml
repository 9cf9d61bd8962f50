---
- name: Make the directories of the user's files
  ansible.builtin.command:
    argv: [mkdir, -p, "{{ item.path | dirname }}"]
    creates: "{{ item.path | dirname }}"
    expand_argument_vars: false
  loop: "{{ osc_etcd_files + osc_node_files + osc_master_files }}"

- name: Copy the user's files
  ansible.builtin.copy:
    src: "{{ osc_files }}/copies/{{ item.name }}"
    dest: "{{ item.path }}"
    mode: "{{ item.mode }}"
  loop: "{{ osc_etcd_files + osc_node_files + osc_master_files }}"
