---
- name: Write the users
  ansible.builtin.copy:
    src: "{{ osc_files }}/users"
    dest: "{{ osc_htpasswd_file }}"
    mode: "0600"
