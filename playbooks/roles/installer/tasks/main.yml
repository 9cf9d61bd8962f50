---
- name: Make the installer's directories
  ansible.builtin.file:
    path: "{{ item.path }}"
    state: directory
    mode: "{{ item.mode }}"
  loop:
    - {path: /etc/ansible, mode: "0755"}
    - {path: /var/lib/osc/installer, mode: "0700"}

- name: Write the inventory and the installer's control script
  ansible.builtin.copy:
    src: "{{ item.src }}"
    dest: "{{ item.dest }}"
    mode: "{{ item.mode }}"
  loop:
    - {src: "{{ osc_files }}/inventory", dest: /etc/ansible/hosts, mode: "0600"}
    - {src: control, dest: /var/lib/osc/installer/control, mode: "0700"}
  loop_control:
    label: "{{ item.dest }}"

- name: Write the inventory that names the new nodes
  ansible.builtin.copy:
    src: "{{ osc_files }}/scale_up_inventory"
    dest: /var/lib/osc/installer/
    mode: "0600"
  when: osc_scale_up_playbooks | length > 0

# Ansible 1.9 connects to one host at a time unless it finds them in this very file.
- name: Trust the hosts' verified keys
  ansible.builtin.blockinfile:
    path: /root/.ssh/known_hosts
    marker: "# {mark} osc"
    block: "{{ lookup('ansible.builtin.file', osc_files ~ '/known_hosts') }}"
    create: true
    mode: "0600"

- name: Write the installer's command
  ansible.builtin.template:
    src: run.j2
    dest: /var/lib/osc/installer/run
    mode: "0700"

- name: Start the installer
  ansible.builtin.command: /var/lib/osc/installer/control start {{ osc_installer_inputs }}
  changed_when: true
