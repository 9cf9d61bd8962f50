---
- name: Read yum's settings
  ansible.builtin.slurp:
    src: /etc/yum.conf
  register: base_packages_yum_conf

- name: Keep out what is too new for the release
  ansible.builtin.lineinfile:
    path: /etc/yum.conf
    regexp: ^exclude\s*=
    insertafter: ^\[main\]
    line: exclude={{ (base_packages_excluded.split() + osc_excluded_packages) | unique | join(' ') }}
  vars:
    base_packages_excluded: >-
      {{ base_packages_yum_conf.content | b64decode | regex_findall('(?m)^exclude *=(.*)') | join(' ') }}

- name: Install the release's packages
  ansible.builtin.import_role:
    name: packages
  vars:
    packages_wanted: "{{ osc_packages }}"

- name: Give the network to the service that the release needs # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -e
    if rpm --query --quiet firewalld && { systemctl is-active firewalld || systemctl is-enabled firewalld; }; then
      systemctl stop firewalld
      systemctl disable firewalld
      echo changed
    fi
    {{ lookup('ansible.builtin.file', 'use-network-manager' if osc_network_manager else 'use-network-service') }}
  args:
    executable: /bin/bash
  register: base_packages_network
  changed_when: "'changed' in base_packages_network.stdout_lines"
