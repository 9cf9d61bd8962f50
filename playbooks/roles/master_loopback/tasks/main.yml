---
# At its first start the API creates what the controllers need, and tries only once. The balancer
# has not seen it come up by then. From 3.2 the installer makes this change itself.
- name: Make a directory for the API's drop-in
  ansible.builtin.file:
    path: /etc/systemd/system/{{ osc_loopback.unit }}.service.d
    state: directory
    mode: "0755"

- name: Make the API dial itself
  ansible.builtin.copy:
    content: |
      [Service]
      ExecStartPre=/usr/bin/sed -i s,//{{ osc_loopback.balancer }}:,//{{ osc_loopback.master }}:, {{ osc_loopback.kubeconfig }}
    dest: /etc/systemd/system/{{ osc_loopback.unit }}.service.d/osc-loopback.conf
    mode: "0644"
