"""A cluster's hosts: their names, roles and labels, and how each is reached."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import ClassVar

from osc.model.spec import Spec

DEFAULT_MTU = 1500
_VXLAN_OVERHEAD = 50


class Role(StrEnum):
    MASTER = "master"
    ETCD = "etcd"
    NODE = "node"  # takes pods
    INFRA = "infra"  # takes the router and the registry
    DNS = "dns"
    LB = "lb"  # balances the API between several masters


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
    registry_volume_id: str = ""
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

    @property
    def is_member(self) -> bool:
        """Whether the installer knows it."""
        return self.roles != (Role.DNS,)

    @property
    def is_expendable(self) -> bool:
        """Whether a new server can take its place with nothing lost."""
        return not {Role.MASTER, Role.ETCD, Role.INFRA} & {*self.roles}

    def without_zone(self) -> "Host":
        return replace(self, hostname=self.name)


@dataclass(frozen=True)
class Cluster:
    REGISTRY_DIR: ClassVar[str] = "/var/lib/osc-registry"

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
    def api_host(self) -> Host:
        return (self.having(Role.LB) or self.having(Role.MASTER))[0]

    @property
    def core(self) -> "Cluster":
        """What is the same at every size: without the nodes that only take pods."""
        return replace(self, hosts=tuple(host for host in self.hosts if host.roles != (Role.NODE,)))

    @property
    def infra(self) -> Host:
        return self.having(Role.INFRA)[0]

    @property
    def name_server(self) -> Host:
        return self.having(Role.DNS)[0]

    @property
    def pod_mtu(self) -> int:
        return self.mtu - _VXLAN_OVERHEAD

    def proxy_exemptions(self, *more: str) -> str:
        """The user's, and the cluster's own names and addresses, singly: Docker knows no ranges."""
        spec = self.spec
        own = [f".{spec.domain}", ".cluster.local", ".svc", "localhost", spec.registry_ip]
        own += [
            name for host in self.hosts for name in (host.hostname, host.private_ip, host.public_ip)
        ]
        return ",".join(filter(None, dict.fromkeys([*more, *spec.no_proxy, *own])))

    @property
    def proxy_environment(self) -> dict[str, str]:
        if not (proxy := self.spec.http_proxy):
            return {}
        lower = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": self.proxy_exemptions()}
        return lower | {name.upper(): value for name, value in lower.items()}

    @property
    def api_url(self) -> str:
        """By address, so that it works from a machine that knows nothing of the cluster's zone."""
        return f"https://{self.api_host.public_ip}:{self.spec.api_port}"
