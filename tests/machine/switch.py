"""The guests' network: a bridge and a DHCP server, in a namespace that has no way out."""

import ctypes
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path

from tests.support.cli import eventually

SUBNET = IPv4Network("10.64.0.0/24")
GATEWAY = "10.64.0.1"  # also the resolver that DHCP names, which knows OUTSIDE_NAME alone
OUTSIDE_NAME, OUTSIDE_ADDRESS = "git.corp.test", "127.7.7.7"
_CLONE_NEWNET = 0x40000000


def hardware_address(address):
    return "fa:16:" + IPv4Address(address).packed.hex(":")


class Switch:
    def __init__(self, directory):
        options = directory / "dnsmasq.conf"
        options.write_text(
            f"no-resolv\nno-hosts\nleasefile-ro\nno-ping\ndhcp-authoritative\ndomain=novalocal\n"
            f"dhcp-range={GATEWAY},static,1d\naddress=/{OUTSIDE_NAME}/{OUTSIDE_ADDRESS}\n"
            + "".join(f"dhcp-host={hardware_address(host)},{host}\n" for host in SUBNET.hosts())
        )
        script = f"""
            ip link set lo up
            ip link add br0 address {hardware_address(GATEWAY)} up type bridge
            ip address add {GATEWAY}/{SUBNET.prefixlen} dev br0
            exec dnsmasq --no-daemon --conf-file={options}
        """
        log = directory / "dnsmasq.log"
        with log.open("w") as file:
            command = ["setpriv", "--pdeathsig=KILL", "unshare", "--net", "sh", "-ec", script]
            self._process = subprocess.Popen(command, stderr=file)
        eventually(lambda: "started" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()
        self._namespace = Path(f"/proc/{self._process.pid}/ns/net")

    def inside(self, *command):
        return ["nsenter", f"--net={self._namespace}", *map(str, command)]

    def add_port(self, name):
        script = f"ip tuntap add {name} mode tap; ip link set {name} master br0 up"
        subprocess.run(self.inside("sh", "-ec", script), check=True)

    def socket(self):
        """One that belongs to the namespace. A thread enters it, and ends."""

        def make():
            with self._namespace.open() as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), _CLONE_NEWNET) == 0
            return socket.socket()

        with ThreadPoolExecutor(1) as pool:
            return pool.submit(make).result()

    def close(self):
        self._process.kill()
        self._process.wait()
