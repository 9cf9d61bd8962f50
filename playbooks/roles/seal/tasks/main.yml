---
- name: Give back the subscription
  ansible.builtin.command: subscription-manager unregister
  when: osc_subscription.wanted
  changed_when: true

# Last, and in one task: once the keys are gone, no new connection can be made.
- name: Remove keys, identity, state and logs # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -e
    yum --assumeyes --quiet clean all || rm -rf /var/cache/yum/*
    if command -v subscription-manager; then subscription-manager clean; fi
    rm -f /etc/yum.repos.d/osc.repo /etc/yum.repos.d/redhat.repo
    rm -rf /etc/pki/consumer/* /etc/pki/entitlement/* /var/lib/rhsm/cache/* /var/lib/rhsm/facts/*
    rm -rf /var/lib/cloud/* /var/lib/dhclient/* /var/lib/NetworkManager/* /var/lib/yum/uuid
    rm -f /etc/udev/rules.d/70-persistent-net.rules /etc/docker/key.json /etc/rndc.key
    # At its first start Docker chose a driver, and a cluster needs another.
    rm -f /etc/sysconfig/docker-storage
    # Or the shutdown would save a new seed, for every server to share.
    if systemctl is-active systemd-random-seed >/dev/null; then systemctl stop systemd-random-seed; fi
    # cloud-init would put the name servers of the builder before those of a new server.
    if grep -qsiE "^[#;] (generated|created) by" /etc/resolv.conf; then : >/etc/resolv.conf; fi
    sed -i /^HWADDR=/d /etc/sysconfig/network-scripts/ifcfg-* || true
    rm -f /var/lib/systemd/random-seed /root/.bash_history /home/*/.bash_history
    # systemd makes a new ID at boot only if the file is there and empty.
    : >/etc/machine-id
    # Or the shutdown would start the logs anew. auditd refuses a plain stop.
    for unit in rsyslog auditd; do
      if systemctl is-active $unit >/dev/null; then systemctl kill $unit; fi
    done
    rm -rf /var/log/journal/* /var/tmp/*
    find /var/log -type f -exec truncate --size=0 {} +
    rm -rf /root/.ssh/* /home/*/.ssh/* /etc/ssh/ssh_host_* /etc/ssh/osc_next_host_key*
    sync
  changed_when: true
