---
# Before Docker is installed: an old docker-selinux, once loaded, clashes with a newer policy.
- name: Update all packages # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: "{{ ['yum', '--assumeyes', '--quiet'] + osc_excluded_packages | map('regex_replace', '^', '--exclude=') | list + ['update'] }}"
  changed_when: true
