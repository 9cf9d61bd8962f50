---
- name: Mount the registry's volume
  ansible.builtin.command:
    argv:
      - bash
      - -c
      - "{{ lookup('ansible.builtin.file', 'mount-volume') }}"
      - mount-volume
      - "{{ osc_registry_dir }}"
      - "{{ osc_registry_disk.volume_id[:20] }}"
    expand_argument_vars: false
  register: registry_storage_mount
  changed_when: registry_storage_mount.stdout != ''
