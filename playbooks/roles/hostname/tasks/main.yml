---
- name: Keep cloud-init from renaming the host at boot
  ansible.builtin.copy:
    content: "preserve_hostname: true\n"
    dest: /etc/cloud/cloud.cfg.d/90-osc-hostname.cfg
    mode: "0644"

- name: Set the host name
  ansible.builtin.hostname:
    name: "{{ osc_hostname }}"
    use: systemd
