---
- name: Make the master's key # noqa: run-once[task]
  ansible.builtin.shell: |
    set -e
    [ -s {{ osc_installer_key }}.pub ] || {
      rm -f {{ osc_installer_key }}
      ssh-keygen -q -t ecdsa -b 256 -N '' -C osc-installer -f {{ osc_installer_key }}
      echo made >&2
    }
    cat {{ osc_installer_key }}.pub
  delegate_to: "{{ groups.master_hosts[0] }}"
  run_once: true
  register: installer_access_key
  changed_when: "'made' in installer_access_key.stderr_lines"

- name: Authorise the master's key
  ansible.builtin.lineinfile:
    path: /root/.ssh/authorized_keys
    regexp: " osc-installer$"
    line: "{{ installer_access_key.stdout }}"
