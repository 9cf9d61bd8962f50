---
- name: Keep cloud-init from renaming the host at boot
  ansible.builtin.copy:
    src: 90-osc-hostname.cfg
    dest: /etc/cloud/cloud.cfg.d/
    mode: "0644"

# Not the module, which ships all of Ansible's fact gathering to each host.
- name: Set the host name
  ansible.builtin.shell: |
    name={{ osc_hostname | quote }}
    [ "$(cat /etc/hostname) $(uname -n)" = "$name $name" ] || { hostnamectl set-hostname "$name" && echo set; }
  register: hostname_set
  changed_when: hostname_set.stdout != ''
