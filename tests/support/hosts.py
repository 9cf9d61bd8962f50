"""Servers in the sandbox that osc did not make, to stand for hosts that a user already has."""

import subprocess
from dataclasses import dataclass


@dataclass
class OwnHost:
    cloud: object
    private: str
    public: str

    def __str__(self):
        return f"{self.private}|{self.public}"

    def run(self, script):
        env = self.cloud.osc.env
        options = ("StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "LogLevel=ERROR")
        command = [
            "ssh",
            "-F",
            "/dev/null",
            "-i",
            env["OSC_SANDBOX_KEY"],
            "-p",
            env["OSC_SSH_PORT"],
        ]
        command += [*(f"-o{option}" for option in options), f"cloud-user@{self.private}", script]
        return subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL)


def boot(cloud, *, flavor="m1.medium", disks=1):
    """A stock RHEL 7 server, which lets only cloud-user in."""
    compute, neutron = cloud.sdk.compute, cloud.sdk.network
    group = neutron.create_security_group(name="open")
    neutron.create_security_group_rule(
        security_group_id=group.id, direction="ingress", protocol="tcp"
    )
    port = neutron.create_port(
        network_id=cloud.network_id("private"), security_group_ids=[group.id]
    )
    address = neutron.create_ip(floating_network_id=cloud.network_id("public"), port_id=port.id)
    image = next(cloud.sdk.image.images(name="rhel-7"))
    volumes = [
        {"source_type": "volume", "uuid": cloud.new_volume().id, "boot_index": -1}
        for _ in range(disks)
    ]
    server = compute.create_server(
        name="own",
        image_id=image.id,
        flavor_id=next(found.id for found in compute.flavors() if found.name == flavor),
        key_name="sandbox",
        networks=[{"port": port.id}],
        block_device_mapping=[{"source_type": "image", "boot_index": 0}, *volumes],
    )
    cloud.await_server(server.id, "ACTIVE")
    return OwnHost(cloud, port.fixed_ips[0]["ip_address"], address.floating_ip_address)


def without_cloud(osc):
    """As on a machine with no cloud credentials, whose user's SSH settings name the key."""
    config = osc.home / ".ssh/config"
    config.parent.mkdir(exist_ok=True)
    config.write_text(
        f"User cloud-user\nIdentityFile {osc.env['OSC_SANDBOX_KEY']}\n"
        f"UserKnownHostsFile {osc.home}/.ssh/known_hosts\n"
    )
    return osc.having(OS_CLOUD="none", OS_CLIENT_CONFIG_FILE="/nonexistent")
