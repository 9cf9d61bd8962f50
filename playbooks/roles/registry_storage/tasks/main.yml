---
- name: Mount the registry's volume # noqa: command-instead-of-module risky-shell-pipe
  ansible.builtin.shell: |
    set -e
    directory={{ osc_registry_dir }} serial={{ osc_registry_disk.volume_id[:20] | quote }}
    is_ready() { [ -d $directory ] && { [ -z "$serial" ] || mountpoint -q $directory; }; }
    is_ready && [ -e $directory/.osc ] && exit
    mkdir -p $directory
    if ! is_ready; then
      disk=$(readlink -e /dev/disk/by-id/*"$serial"* | head -n 1)
      [ "$disk" ] || { echo "The registry's volume is not attached." >&2; exit 1; }
      blkid -p "$disk" >/dev/null || mkfs.xfs -q -L osc-registry "$disk"
      grep -qs " $directory " /etc/fstab ||
        echo "LABEL=osc-registry $directory xfs defaults,nofail 0 0" >>/etc/fstab
      mount $directory
    fi
    # From 3.1.1 the registry runs as another user, in group root; on 3.11, under SELinux too.
    chmod 0770 $directory
    chcon --type=svirt_sandbox_file_t $directory
    touch $directory/.osc
    echo ready
  register: registry_storage_mount
  changed_when: registry_storage_mount.stdout != ''
