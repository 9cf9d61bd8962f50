"""The site's networks, which exist only in a namespace that has no other interface."""

import ipaddress
import subprocess

from tests.upstream.site.trees import run

OUTSIDE = "10.96.0.1"  # the workstation and the mirror
PRIVATE, TUNNELS, FLOATING = "10.97.0", "10.98.0", "10.99.0"
MIRROR = "mirror.test"
MTU = 1450


def mac_address(address):
    return f"fa:16:3e:00:00:{int(address.rpartition('.')[2]):02x}"


def start_network(directory):
    """Make the bridges, and serve DHCP and DNS on them."""
    script = f"""
        ip link set lo up
        ip address add {OUTSIDE}/32 dev lo
        ip link add private address 02:00:00:00:00:01 up type bridge
        ip address add {PRIVATE}.1/24 dev private
        ip link add tunnels address 02:00:00:00:00:02 up type bridge
        ip address add {TUNNELS}.1/24 dev tunnels
        ip route add {FLOATING}.0/24 dev private src {OUTSIDE}
        sysctl -w net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=0 \
            net.ipv4.conf.all.send_redirects=0 net.ipv4.conf.tunnels.send_redirects=0
    """
    run("sh", "-ec", script)
    leases = [f"{PRIVATE}.{number}" for number in range(2, 255)]
    subprocess.Popen(
        [
            "dnsmasq",
            "--keep-in-foreground",
            "--conf-file=",
            "--pid-file=",
            "--no-resolv",
            "--no-hosts",
            "--no-ping",
            "--local=/#/",
            "--interface=private",
            f"--host-record={MIRROR},{OUTSIDE}",
            f"--log-facility={directory}/dnsmasq.log",
            "--leasefile-ro",
            "--dhcp-authoritative",
            f"--dhcp-range={PRIVATE}.0,static",
            f"--dhcp-option=option:mtu,{MTU}",
            *(f"--dhcp-host={mac_address(address)},{address}" for address in leases),
        ]
    )


def plug(namespace_of, address):
    """Give a host's process its two interfaces."""
    number = address.rpartition(".")[2]
    script = f"""
        ip link delete private{number} 2>/dev/null || true
        ip link delete tunnels{number} 2>/dev/null || true
        ip link add private{number} up mtu {MTU} master private type veth \
            peer name eth0 address {mac_address(address)} mtu {MTU} netns {namespace_of}
        ip link add tunnels{number} up master tunnels type veth \
            peer name tunnels netns {namespace_of}
        ethtool --offload private{number} tx off
        ethtool --offload tunnels{number} tx off
    """
    run("sh", "-ec", script)


def route(floating_ips, openings):
    """Do what Neutron's router and security groups do to traffic for floating IPs.

    `floating_ips` has each one by its private address. An opening is the private address that
    it is on, the protocol, the port, and the range that it admits.
    """
    nat = [
        f"PREROUTING -i tunnels -d {PRIVATE}.0/24 -j NETMAP --to {TUNNELS}.0/24",
        f"POSTROUTING -o tunnels -j NETMAP --to {PRIVATE}.0/24",
    ]
    for private, floating in floating_ips.items():
        nat += [
            f"{chain} -d {floating} -j DNAT --to {private}" for chain in ("PREROUTING", "OUTPUT")
        ]
        # As in Neutron, also on the way to another host's floating IP, or to its own.
        nat.append(f"POSTROUTING -s {private} -o private -j SNAT --to {floating}")
    groups = ["groups -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT"]
    for address, protocol, port, admitted in openings:
        # The filter comes before the source is translated, and a security group after.
        known_as = {OUTSIDE: OUTSIDE} | floating_ips
        groups += [
            f"groups -s {source} -d {address} -p {protocol} --dport {port} -j ACCEPT"
            for source, seen in known_as.items()
            if ipaddress.ip_address(seen) in ipaddress.ip_network(admitted)
        ]
    groups.append("groups -j DROP")
    groups += [
        f"{chain} -o private -m conntrack --ctstate DNAT -j groups"
        for chain in ("FORWARD", "OUTPUT")
    ]
    lines = ["*nat", *(f"-A {rule}" for rule in nat), "COMMIT", "*filter", ":groups - [0:0]"]
    lines += [*(f"-A {rule}" for rule in groups), "COMMIT", ""]
    run("iptables-legacy-restore", input="\n".join(lines))
