---
# Commands, not the yum module, which fetches every repo's metadata for a versioned name.
- name: Look for the packages # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: "{{ ['rpm', '--query'] + packages_wanted }}"
  register: packages_found
  changed_when: false
  failed_when: false

# yum succeeds as long as it finds any one of them, so rpm has the last word.
- name: Install packages # noqa: command-instead-of-module
  ansible.builtin.shell: |
    yum --assumeyes --quiet install {{ packages_wanted | map('quote') | join(' ') }} &&
    for package in {{ packages_wanted | map('quote') | join(' ') }}; do
      rpm --query --quiet "$package" || { echo "No enabled repo has $package." >&2; missing=1; }
    done && [ -z "$missing" ]
  when: packages_found.rc != 0
  changed_when: true
