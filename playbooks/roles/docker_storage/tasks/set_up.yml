---
# Device names follow the order of probing. virtio cuts a serial at 20 characters.
- name: Find the volume by its serial
  ansible.builtin.find:
    paths: /dev/disk/by-id
    file_type: link
    patterns: "*{{ osc_docker_disk.volume_id[:20] }}*"
    excludes: "*-part*"
  register: docker_storage_links
  until: docker_storage_links.matched > 0
  retries: 15
  delay: 2
  when: osc_docker_disk.volume_id != ''

- name: Make the volume group
  ansible.builtin.shell: |
    set -e
    vgs vg-docker >/dev/null 2>&1 && exit
    disk=$(readlink -f {{ (osc_docker_disk.path or docker_storage_links.files[0].path | default(none)) | quote }})
    # An interrupted run leaves a physical volume in no group, which is as good as blank.
    group=$(pvs --noheadings -o vg_name "$disk" 2>/dev/null) || group=none
    if contents=$(blkid -p "$disk") && [ "${group// /}" ]; then
      echo "Refusing to format a disk that holds data: $contents" >&2
      exit 1
    fi
    pvcreate "$disk"
    vgcreate vg-docker "$disk"
  register: docker_storage_group
  changed_when: docker_storage_group.stdout != ''

- name: Name the volume group
  ansible.builtin.copy:
    content: "VG=vg-docker\nSETUP_LVM_THIN_POOL=yes\nSTORAGE_DRIVER=devicemapper\n"
    dest: /etc/sysconfig/docker-storage-setup
    mode: "0644"

- name: Stop Docker
  ansible.builtin.systemd_service:
    name: docker
    state: stopped

# If Docker ever ran on the image, it made loopback files, and would go on using them.
- name: Make the thin pool
  ansible.builtin.shell: |
    set -e
    {{ 'rm -rf /var/lib/docker/*' if osc_docker_disk.volume_id else '' }}
    # The script makes nothing, and succeeds, if this names another driver.
    rm -f /etc/sysconfig/docker-storage
    docker-storage-setup
    grep -q vg--docker-docker--pool /etc/sysconfig/docker-storage ||
      { echo "docker-storage-setup made no thin pool." >&2; exit 1; }
  changed_when: true
