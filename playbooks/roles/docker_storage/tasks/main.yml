---
- name: Read Docker's storage settings
  ansible.builtin.command: cat /etc/sysconfig/docker-storage
  register: docker_storage_settings
  changed_when: false
  failed_when: false

- name: Set up Docker's storage
  ansible.builtin.include_tasks: set_up.yml
  when: "'vg--docker-docker--pool' not in docker_storage_settings.stdout"
