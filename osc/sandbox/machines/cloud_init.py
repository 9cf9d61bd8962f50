"""What cloud-init and the hypervisor do for a host at its first boot."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import asyncssh
import yaml

from osc.sandbox.machines.filesystem import HOMES, Filesystem
from osc.sandbox.machines.sshd import HOST_KEY

_REFUSE_ROOT = "command=\"echo 'Please login as the user cloud-user rather than the user root.'\" "
INTERFACE = "/etc/sysconfig/network-scripts/ifcfg-eth0"
MEMORY = "/dev/.memory_mb"
RESOLVER = "127.0.0.53"


@dataclass(frozen=True)
class Instance:
    id: str
    name: str
    private_ip: str
    user_data: str
    key_pair: str  # the public key, if the server was given one
    volume_ids: Sequence[str]
    memory_mb: int = 4096


def first_boot(files: Filesystem, instance: Instance) -> None:
    config = (
        yaml.safe_load(instance.user_data) if instance.user_data.startswith("#cloud-config") else {}
    )
    files.write("/var/lib/cloud/instance/user-data.txt", instance.user_data, 0o600)
    if not files.read("/etc/machine-id"):
        files.write("/etc/machine-id", uuid.uuid4().hex + "\n")

    given = config.get("ssh_keys", {})
    key = (
        asyncssh.import_private_key(given["ecdsa_private"])
        if "ecdsa_private" in given
        else asyncssh.generate_private_key("ecdsa-sha2-nistp256")
    )
    files.write(HOST_KEY, key.export_private_key().decode(), 0o600)
    files.write(f"{HOST_KEY}.pub", key.export_public_key().decode())

    keys = list(filter(None, [instance.key_pair.strip(), *config.get("ssh_authorized_keys", ())]))
    for user, home in HOMES.items():
        options = _REFUSE_ROOT if user == "root" and config.get("disable_root", True) else ""
        path = f"{home}/.ssh/authorized_keys"
        files.write(path, files.read(path) + "".join(f"{options}{key}\n" for key in keys), 0o600)

    # The first is not vdb, so that nothing can count on that name.
    files.remove("/dev")
    files.write("/dev/vda", "xfs /")
    files.write(MEMORY, str(instance.memory_mb))
    for letter, volume_id in zip("cbdefg", instance.volume_ids, strict=False):
        files.write(f"/dev/vd{letter}", "")
        files.link(f"/dev/disk/by-id/virtio-{volume_id[:20]}", f"../../vd{letter}")


def every_boot(files: Filesystem, instance: Instance) -> None:
    """Undo what a real boot would, unless the host has been told not to."""
    drop_ins = "".join(
        files.read(f"/etc/cloud/cloud.cfg.d/{n}") for n in files.names("/etc/cloud/cloud.cfg.d")
    )
    if "preserve_hostname: true" not in drop_ins:
        files.write("/etc/hostname", f"{instance.name.lower()[:50]}.novalocal\n")
    if "PEERDNS=no" not in files.read(INTERFACE):
        files.write("/etc/resolv.conf", f"search novalocal\nnameserver {RESOLVER}\n")
