---
# virtio cuts a serial at 20 characters.
- name: Make Docker's thin pool
  ansible.builtin.command:
    argv:
      - bash
      - -c
      - "{{ lookup('ansible.builtin.file', 'make-thin-pool') }}"
      - make-thin-pool
      - "{{ osc_docker_disk.volume_id[:20] }}"
      - "{{ osc_docker_disk.path }}"
    expand_argument_vars: false
  register: docker_storage_pool
  changed_when: docker_storage_pool.stdout != ''

- name: Look for container images that the base image brought
  ansible.builtin.stat:
    path: "{{ osc_saved_images }}"
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: docker_storage_archive

- name: Load the container images # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -e
    systemctl start docker
    docker load --input={{ osc_saved_images }}
    rm {{ osc_saved_images }}
  when: docker_storage_archive.stat.exists
  changed_when: true
