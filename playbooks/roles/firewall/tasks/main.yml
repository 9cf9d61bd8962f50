---
# Were the installer to start iptables, that could cut its own connections, for good. Restarting it
# would drop the rules of Docker and of the pod network, so each port is opened in both places.
- name: Start iptables, and open ports # noqa: command-instead-of-module risky-shell-pipe
  ansible.builtin.shell: |
    set -e
    saved=/etc/sysconfig/iptables
    filter='/^\*filter/,/^COMMIT/'
    rules=({% for item in firewall_ports %} '-p {{ item.protocol }} -m {{ item.protocol }} --dport {{ item.port }} -j ACCEPT'{% endfor %})
    for rule in "${rules[@]}"; do
      if [ "$(sed -n "$filter { /^-A INPUT $rule\$/p }" $saved)" ]; then continue; fi
      # The file may have other tables, before this one.
      first=$(sed -n "$filter { /^-A \|^COMMIT/{=;q} }" $saved)
      [ "$first" ] || { echo "$saved has no filter table." >&2; exit 1; }
      sed -i "$first i -A INPUT $rule" $saved
      echo changed
    done
    if ! systemctl is-enabled iptables; then systemctl unmask iptables; systemctl enable iptables; echo changed; fi
    if ! systemctl is-active iptables; then systemctl start iptables; echo changed; fi
    # On a running node the service proxy often holds the lock.
    for rule in "${rules[@]}"; do
      if ! iptables --wait -C INPUT $rule 2>/dev/null; then iptables --wait -I INPUT $rule; echo changed; fi
    done
  args:
    executable: /bin/bash
  register: firewall_opened
  changed_when: "'changed' in firewall_opened.stdout_lines"

# The policy lets HAProxy use only the usual ports of the web.
- name: Let HAProxy use the API's port
  ansible.builtin.shell: |
    case $(getsebool haproxy_connect_any) in *off) setsebool -P haproxy_connect_any on && echo set ;; esac
  when: osc_balances_on_unusual_port | default(false)
  register: firewall_haproxy
  changed_when: firewall_haproxy.stdout != ''
