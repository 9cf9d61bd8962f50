---
- name: Install BIND
  ansible.builtin.import_role:
    name: packages
  vars:
    packages_wanted: [bind]

- name: Write the zones
  ansible.builtin.copy:
    src: "{{ osc_files }}/zones/"
    dest: /var/named/osc/
    group: named
    mode: "0640"
    directory_mode: "0750"

- name: Keep the resolvers that the host booted with
  ansible.builtin.command:
    cmd: cp /etc/resolv.conf /var/named/osc/resolv.conf.boot
    creates: /var/named/osc/resolv.conf.boot

- name: Read those resolvers
  ansible.builtin.slurp:
    src: /var/named/osc/resolv.conf.boot
  register: name_server_boot

- name: Write the forwarders
  ansible.builtin.template:
    src: forwarders.conf.j2
    dest: /var/named/osc/forwarders.conf
    group: named
    mode: "0640"

- name: Write named.conf
  ansible.builtin.copy:
    src: "{{ osc_files }}/named.conf"
    dest: /etc/named.conf
    group: named
    mode: "0640"
    validate: named-checkconf -z %s

# NetworkManager counts as started before DHCP has answered, and BIND would miss the address.
- name: Make BIND wait for the network at boot
  ansible.builtin.copy:
    src: osc-network.conf
    dest: /etc/systemd/system/named.service.d/
    mode: "0644"

- name: Open the DNS port
  ansible.builtin.import_role:
    name: firewall
  vars:
    firewall_ports:
      - {protocol: tcp, port: 53}
      - {protocol: udp, port: 53}

# Not a handler: a run that died after the writes would leave the next with nothing to notify.
- name: Start BIND on these files
  ansible.builtin.systemd_service:
    name: named
    state: restarted
    enabled: true
