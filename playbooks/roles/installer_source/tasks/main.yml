---
- name: Install the installer's packages
  ansible.builtin.import_role:
    name: packages
  vars:
    packages_wanted: "{{ osc_installer.packages }}"

- name: Fetch an installer that has no package
  ansible.builtin.include_tasks: git.yml
  when: osc_installer.source == 'git'
