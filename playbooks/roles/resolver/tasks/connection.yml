---
# NetworkManager writes resolv.conf, and hands the connection's name server to the node's dnsmasq.
- name: Set the name server on the connection # noqa: risky-shell-pipe
  ansible.builtin.shell: |
    set -e
    device=$(ip -o -4 address show | awk '$4 ~ "^{{ osc_private_ip }}/" { print $2 }')
    uuid=$(nmcli --terse --fields UUID,DEVICE connection show --active | sed -n "s/:$device$//p")
    [ "$uuid" ] || { echo "NetworkManager does not manage $device." >&2; exit 1; }
    # By what is in effect, so that a run that died before the last line is finished.
    if nmcli --terse --fields IP4.DNS device show "$device" | cut -d : -f 2 | xargs | grep -qxF {{ osc_name_server }}; then
      exit
    fi
    nmcli connection modify "$uuid" ipv4.dns {{ osc_name_server }} ipv4.dns-search {{ osc_domain }} ipv4.ignore-auto-dns yes
    # While that file holds the mark of the installer, dnsmasq is not told of a new name server.
    sed -i /99-origin-dns.sh/d /etc/resolv.conf
    nmcli connection up "$uuid"
  register: resolver_connection
  changed_when: resolver_connection.stdout != ''
