"""Every stand-in command, by name. A host has one only once a package has brought it."""

from osc.sandbox.standins import (
    downloads,
    hardware,
    installer,
    names,
    oc,
    packages,
    storage,
    subscription,
    systemd,
)
from osc.sandbox.standins.calls import Command

COMMANDS: dict[str, Command] = {
    "ansible-playbook": installer.ansible_playbook,
    "blkid": storage.blkid,
    "curl": downloads.curl,
    "dig": names.dig,
    "docker": storage.docker,
    "docker-storage-setup": storage.docker_storage_setup,
    "free": hardware.free,
    "getent": names.getent,
    "git": downloads.git,
    "hostnamectl": names.hostnamectl,
    "ip": hardware.ip,
    "iptables": names.iptables,
    "journalctl": systemd.journalctl,
    "lsblk": hardware.lsblk,
    "named-checkconf": names.named_checkconf,
    "oadm": oc.oadm,
    "oc": oc.oc,
    "pvcreate": storage.pvcreate,
    "pvs": storage.pvs,
    "restorecon": names.restorecon,
    "rpm": packages.rpm,
    "subscription-manager": subscription.subscription_manager,
    "systemctl": systemd.systemctl,
    "update-ca-trust": downloads.update_ca_trust,
    "vgcreate": storage.vgcreate,
    "vgs": storage.vgs,
    "yum": packages.yum,
}
