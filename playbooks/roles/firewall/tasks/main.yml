---
- name: Open ports for good
  ansible.builtin.lineinfile:
    path: /etc/sysconfig/iptables
    insertbefore: ^(-A INPUT |COMMIT)
    firstmatch: true
    search_string: -m {{ item.protocol }} --dport {{ item.port }} -j ACCEPT
    line: -A INPUT -p {{ item.protocol }} -m {{ item.protocol }} --dport {{ item.port }} -j ACCEPT
  loop: "{{ firewall_ports }}"

# Were the installer to start it, that could cut its own connections, for good.
- name: Start iptables
  ansible.builtin.systemd_service:
    name: iptables
    state: started
    enabled: true

# Restarting iptables instead would drop the rules of Docker and of the pod network.
- name: Open ports now
  ansible.builtin.iptables:
    action: insert
    chain: INPUT
    protocol: "{{ item.protocol }}"
    match: "{{ item.protocol }}"
    destination_port: "{{ item.port }}"
    jump: ACCEPT
  loop: "{{ firewall_ports }}"
