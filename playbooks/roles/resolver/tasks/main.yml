---
- name: Find the interfaces' settings
  ansible.builtin.find:
    paths: /etc/sysconfig/network-scripts
    patterns: ifcfg-*
    excludes: ifcfg-lo
  register: resolver_interfaces

- name: Keep DHCP from rewriting resolv.conf
  ansible.builtin.lineinfile:
    path: "{{ item }}"
    regexp: ^PEERDNS=
    line: PEERDNS=no
  loop: "{{ resolver_interfaces.files | map(attribute='path') }}"

- name: Keep cloud-init from rewriting both at boot
  ansible.builtin.copy:
    src: 90-osc-network.cfg
    dest: /etc/cloud/cloud.cfg.d/
    mode: "0644"

- name: Write resolv.conf
  ansible.builtin.copy:
    content: |
      # Written by osc.
      search {{ osc_domain }}
      nameserver {{ osc_name_server }}
    dest: /etc/resolv.conf
    mode: "0644"

# The 3.1 installer would stop at a prompt that nobody sees.
- name: Check that the host's name resolves to its address
  ansible.builtin.shell: |
    found=$(dig +short +time=2 +tries=3 {{ osc_hostname | quote }})
    [ "$found" = {{ osc_private_ip | quote }} ] ||
      { echo "The name server answered '$found', not {{ osc_private_ip }}." >&2; exit 1; }
  changed_when: false
