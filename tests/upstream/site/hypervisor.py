"""Gives each of the lab's servers a host, and wires up what Neutron has only recorded."""

import base64
import time
from contextlib import suppress

from openstack.exceptions import NotFoundException

from tests.upstream.site import network
from tests.upstream.site.host import Host

_BUSY_S = 30  # how long after a client's write the cloud may go on changing


class Hypervisor:
    def __init__(self, directory, group, admin, stock_images):
        self._directory, self._group, self._admin = directory, group, admin
        self._stock_images = stock_images  # the layers of each, by its ID
        self._hosts, self._ever = {}, {}

    def follow(self, requests_log):
        """For ever. It asks the cloud only after a client's write, since asking costs much time."""
        last_write = 0
        with requests_log.open() as log:
            while True:
                if any(line.split()[2] != "GET" for line in log.readlines()):
                    last_write = time.monotonic()
                has_halted = not all(host.is_running for host in self._hosts.values())
                if has_halted or time.monotonic() < last_write + _BUSY_S:
                    with suppress(NotFoundException):  # a client is deleting
                        self._look()
                time.sleep(2)

    def _look(self):
        servers = _get(self._admin.compute, "servers/detail?all_tenants=1")["servers"]
        for gone in self._hosts.keys() - {server["id"] for server in servers}:
            self._hosts.pop(gone).destroy()
        ports = _get(self._admin.network, "ports")["ports"]
        self._route(ports)
        for server in servers:
            if server["status"] == "ACTIVE" and server["id"] not in self._hosts:
                (port,) = [port for port in ports if port["device_id"] == server["id"]]
                self._hosts[server["id"]] = self._ever[server["id"]] = self._create(server, port)
            if host := self._hosts.get(server["id"]):
                if server["status"] == "ACTIVE" and not host.is_running:
                    host.boot()
                elif server["status"] == "SHUTOFF" and host.is_running:
                    host.shut_down()

    def _create(self, server, port):
        image_id = server["image"]["id"]
        if not (layers := self._stock_images.get(image_id)):
            # The lab's snapshot of a server holds only that server's ID.
            builder = self._admin.image.get(f"images/{image_id}/file").content[:36].decode()
            layers = self._ever[builder].as_image
        group = f"{self._group}/{server['id']}"
        host = Host(self._directory / server["id"], group, layers, _address(port))
        user_data = base64.b64decode(server["OS-EXT-SRV-ATTR:user_data"]).decode()
        host.give_config_drive(server["id"], server["name"], user_data)
        for volume in server["os-extended-volumes:volumes_attached"]:
            details = _get(self._admin.block_storage, f"volumes/{volume['id']}")["volume"]
            host.attach(volume["id"], details["size"])
        return host

    def _route(self, ports):
        addresses = _get(self._admin.network, "floatingips")["floatingips"]
        rules = _get(self._admin.network, "security-group-rules")["security_group_rules"]
        network.route(
            {a["fixed_ip_address"]: a["floating_ip_address"] for a in addresses if a["port_id"]},
            [
                (_address(port), rule["protocol"], rule["port_range_min"], rule["remote_ip_prefix"])
                for port in ports
                for rule in rules
                if rule["security_group_id"] in port["security_groups"] and rule["port_range_min"]
            ],
        )


def _get(service, path):
    """As plain JSON: the SDK's objects are slow to build."""
    return service.get(path, raise_exc=True, headers={"X-OpenStack-Nova-API-Version": "2.3"}).json()


def _address(port):
    return port["fixed_ips"][0]["ip_address"]
