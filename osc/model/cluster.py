"""A cluster's hosts: their names, roles and labels, and the addresses that they were given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from ipaddress import IPv4Address

from osc.model.errors import UsageError
from osc.model.spec import MOST_NODES, Spec

DEFAULT_MTU = 1500
_VXLAN_OVERHEAD = 50


class Role(StrEnum):
    MASTER = "master"
    ETCD = "etcd"
    NODE = "node"  # takes pods
    INFRA = "infra"  # takes the router and the registry
    DNS = "dns"


@dataclass(frozen=True)
class Host:
    name: str
    hostname: str
    roles: tuple[Role, ...]
    labels: dict[str, str]
    private_ip: str = ""
    public_ip: str = ""  # how users reach it; the private address where there is no other
    server_id: str = ""
    volume_id: str = ""
    boot_key: str = ""  # the one-time SSH host key that it was born with

    def __hash__(self) -> int:
        return hash(self.hostname)

    def without_zone(self) -> "Host":
        return replace(self, hostname=self.name)


@dataclass(frozen=True)
class Cluster:
    spec: Spec
    hosts: tuple[Host, ...]
    mtu: int = DEFAULT_MTU

    def having(self, role: Role) -> tuple[Host, ...]:
        return tuple(host for host in self.hosts if role in host.roles)

    @property
    def master(self) -> Host:
        return self.having(Role.MASTER)[0]

    @property
    def infra(self) -> Host:
        return self.having(Role.INFRA)[0]

    @property
    def name_server(self) -> Host:
        return self.having(Role.DNS)[0]

    @property
    def pod_mtu(self) -> int:
        return self.mtu - _VXLAN_OVERHEAD

    @property
    def api_url(self) -> str:
        """By address, so that it works from a machine that knows nothing of the cluster's zone."""
        return f"https://{self.master.public_ip}:{self.spec.api_port}"


def lay_out(spec: Spec, *, master_is_node: bool = True) -> tuple[Host, ...]:
    """The master, then the nodes, which are numbered by their place in the list of all nodes."""
    first = 2 if master_is_node else 1
    names = ["master", *(f"node{first + index}" for index in range(spec.num_nodes))]
    infra = 0 if master_is_node else 1
    hosts = []
    for index, name in enumerate(names):
        holds = {
            Role.MASTER: index == 0,
            Role.ETCD: index == 0,
            Role.NODE: index >= infra,
            Role.INFRA: index == infra,
            Role.DNS: index == 1,  # never on a master, whose own DNS holds port 53
        }
        if index > infra:
            labels = {"region": "primary", "zone": "east" if index % 2 else "west"}
        else:
            labels = {"region": "infra", "zone": "default"} if index == infra else {}
        roles = tuple(role for role, held in holds.items() if held)
        hosts.append(Host(name, f"{name}.{spec.domain}", roles, labels))
    return tuple(hosts)


def from_addresses(spec: Spec, master: str, nodes: Sequence[str]) -> Cluster:
    """Lay out hosts given as `ADDRESS` or `PRIVATE|PUBLIC`. The master may be a node too."""
    master_pair = _address_pair("--master", master)
    node_pairs = [_address_pair("--nodes", node) for node in nodes]
    others = [pair for pair in node_pairs if pair != master_pair]
    if not 1 <= len(others) <= MOST_NODES:
        raise UsageError(
            f"--nodes: give 1 to {MOST_NODES} nodes besides the master; one runs the name server."
        )
    pairs = [master_pair, *others]
    addresses = [address for pair in pairs for address in set(pair)]
    if repeated := sorted({address for address in addresses if addresses.count(address) > 1}):
        raise UsageError(f"--nodes: more than one host has the address {', '.join(repeated)}.")
    spec = spec.with_changes(num_nodes=len(others))
    hosts = lay_out(spec, master_is_node=master_pair in node_pairs)
    return Cluster(
        spec,
        tuple(
            replace(host, private_ip=private, public_ip=public)
            for host, (private, public) in zip(hosts, pairs, strict=True)
        ),
    )


def _address_pair(flag: str, text: str) -> tuple[str, str]:
    private, _, public = text.partition("|")
    try:
        return str(IPv4Address(private.strip())), str(IPv4Address((public or private).strip()))
    except ValueError:
        raise UsageError(f"{flag}: {text!r} is not ADDRESS or 'PRIVATE|PUBLIC', in IPv4.") from None
