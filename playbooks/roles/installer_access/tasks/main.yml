---
- name: Make the master's key # noqa: run-once[task]
  ansible.builtin.shell: |
    set -e
    [ -s {{ osc_installer_key }}.pub ] || {
      mkdir -p -m 700 {{ osc_installer_key | dirname }}
      rm -f {{ osc_installer_key }}
      ssh-keygen -q -t ecdsa -b 256 -N '' -C osc-installer -f {{ osc_installer_key }}
      echo made >&2
    }
    cat {{ osc_installer_key }}.pub
  delegate_to: "{{ groups.master_hosts[0] }}"
  run_once: true
  register: installer_access_key
  changed_when: "'made' in installer_access_key.stderr_lines"

- name: Make the login's SSH directory
  ansible.builtin.file:
    path: ~{{ osc_ssh_user }}/.ssh
    state: directory
    owner: "{{ osc_ssh_user }}"
    mode: "0700"

- name: Authorise the master's key
  ansible.builtin.lineinfile:
    path: ~{{ osc_ssh_user }}/.ssh/authorized_keys
    create: true
    owner: "{{ osc_ssh_user }}"
    mode: "0600"
    regexp: " osc-installer$"
    line: "{{ installer_access_key.stdout }}"
