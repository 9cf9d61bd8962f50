---
- name: Keep cloud-init from renaming the host at boot
  ansible.builtin.copy:
    src: 90-osc-hostname.cfg
    dest: /etc/cloud/cloud.cfg.d/
    mode: "0644"

- name: Set the host name
  ansible.builtin.hostname:
    name: "{{ osc_hostname }}"
    use: systemd
