---
- name: Write resolv.conf, and keep DHCP from rewriting it
  ansible.builtin.shell: |
    set -eo pipefail
    for file in /etc/sysconfig/network-scripts/ifcfg-*; do
      if [ ! -f "$file" ] || [ "${file##*-}" = lo ] || grep -qx PEERDNS=no "$file"; then continue; fi
      sed -i -e '$a PEERDNS=no' -e '/^PEERDNS=/d' "$file"
      echo "$file"
    done
    wanted=$'# Written by osc.\nsearch {{ osc_domain }}\nnameserver {{ osc_name_server }}'
    [ "$(cat /etc/resolv.conf)" = "$wanted" ] || echo "$wanted" | tee /etc/resolv.conf
  register: resolver_file
  changed_when: resolver_file.stdout != ''
