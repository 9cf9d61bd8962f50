"""A cluster's hosts: their names, roles and labels, and how each is reached."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum

from osc.model.spec import Spec
from osc.model.values import is_address, sides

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
    ssh_user: str = "root"
    ssh_port: int = 22  # where its sshd listens, for the other hosts

    # Of a server that osc made:
    server_id: str = ""
    volume_id: str = ""
    boot_key: str = ""  # the one-time SSH host key that it was born with

    # Of a host that the user brought:
    ssh_target: str = ""  # as it was typed, so that the user's SSH configuration applies
    docker_disk: str = ""
    host_keys: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash(self.hostname)

    @property
    def runs_node(self) -> bool:
        """A master does even if it takes no pods, to join the pod network."""
        return Role.NODE in self.roles or Role.MASTER in self.roles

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
    def nodes(self) -> tuple[Host, ...]:
        return tuple(host for host in self.hosts if host.runs_node)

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
    def proxy_environment(self) -> dict[str, str]:
        """The cluster's own names and addresses are exempt, one by one: Docker knows no ranges."""
        spec = self.spec
        if not spec.http_proxy:
            return {}
        own = [f".{spec.domain}", ".cluster.local", "localhost", spec.registry_ip]
        own += [
            name for host in self.hosts for name in (host.hostname, host.private_ip, host.public_ip)
        ]
        exempt = ",".join(dict.fromkeys([*spec.no_proxy, *own]))
        lower = {"http_proxy": spec.http_proxy, "https_proxy": spec.http_proxy, "no_proxy": exempt}
        return lower | {name.upper(): value for name, value in lower.items()}

    @property
    def api_url(self) -> str:
        """By address, so that it works from a machine that knows nothing of the cluster's zone."""
        return f"https://{self.master.public_ip}:{self.spec.api_port}"


def lay_out(spec: Spec) -> tuple[Host, ...]:
    """The master; the nodes, numbered by their place in the list of all nodes; the etcd hosts."""
    if not spec.master:
        return _lay_out(spec, spec.num_nodes, True, (), spec.num_etcd - 1)
    nodes = [node for node in spec.nodes if node != spec.master]
    etcd_only = [host for host in spec.etcd if host not in (spec.master, *nodes)]
    etcd_nodes = [index for index, node in enumerate(nodes, 1) if node in spec.etcd]
    hosts = _lay_out(spec, len(nodes), spec.master in spec.nodes, etcd_nodes, len(etcd_only))
    typed = [spec.master, *nodes, *etcd_only]
    return tuple(_brought(spec, host, text) for host, text in zip(hosts, typed, strict=True))


def _lay_out(
    spec: Spec, nodes: int, master_is_node: bool, etcd_nodes: Collection[int], etcd_hosts: int
) -> tuple[Host, ...]:
    first, infra = (2, 0) if master_is_node else (1, 1)
    names = ["master", *(f"node{first + index}" for index in range(nodes))]
    names += [f"etcd{2 + index}" for index in range(etcd_hosts)]
    hosts = []
    for index, name in enumerate(names):
        holds = {
            Role.MASTER: index == 0,
            Role.ETCD: index == 0 or index in etcd_nodes or index > nodes,
            Role.NODE: infra <= index <= nodes,
            Role.INFRA: index == infra,
            # Never on a master, whose own DNS holds port 53.
            Role.DNS: index == 1 and spec.dns == "bind",
        }
        labels = {"region": "infra", "zone": "default"} if index == infra else {}
        if infra < index <= nodes:
            labels = {"region": "primary", "zone": "east" if index % 2 else "west"}
        roles = tuple(role for role, held in holds.items() if held)
        hosts.append(Host(name, f"{name}.{spec.domain}", roles, labels, ssh_port=spec.ssh_port))
    return tuple(hosts)


def _brought(spec: Spec, host: Host, text: str) -> Host:
    """Where a name was typed, it stands in for the address until the pre-flight has found that."""
    private, public = sides(text)
    keeps_name = spec.dns == "external" and "." in private and not is_address(private)
    return replace(
        host,
        hostname=private.lower() if keeps_name else host.hostname,
        private_ip=private,
        public_ip=public,
        ssh_target=public,
        ssh_user=spec.ssh_user or "root",
    )
