---
# From 3.1.1 the registry runs as user 1001, in group root.
- name: Make the registry's directory
  ansible.builtin.file:
    path: "{{ osc_registry_dir }}"
    state: directory
    group: root
    mode: "0770"
