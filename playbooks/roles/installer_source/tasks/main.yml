---
- name: Install the installer's packages
  ansible.builtin.import_role:
    name: packages
  vars:
    packages_wanted: "{{ osc_installer.packages }}"

- name: Unpack the installer's Ansible
  ansible.builtin.include_tasks: archive.yml
  vars:
    installer_source_setting: ansible
    installer_source_archive: "{{ osc_installer.ansible }}"
  when: "'ansible' in osc_installer"

- name: Unpack the user's own installer
  ansible.builtin.include_tasks: archive.yml
  vars:
    installer_source_setting: installer
    installer_source_archive: "{{ osc_installer }}"
  when: osc_installer.source == 'archive'

- name: Check out the installer
  ansible.builtin.include_tasks: git.yml
  when: osc_installer.source == 'git'
