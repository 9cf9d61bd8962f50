---
- name: Read Docker's storage settings
  ansible.builtin.command: cat /etc/sysconfig/docker-storage
  register: docker_storage_settings
  changed_when: false
  failed_when: false

- name: Set up Docker's storage
  ansible.builtin.include_tasks: set_up.yml
  # On the user's own host any thin pool will do. One that an image names is not there.
  when: >-
    ('vg--docker-docker--pool' if osc_docker_disk.volume_id else 'dm.thinpooldev')
    not in docker_storage_settings.stdout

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
